#include "exec/script/left_libraries.h"

#include <doctest/doctest.h>

#include "core/base/file.h"
#include "core/base/folder.h"
#include "formats/wheel/package_notes.h"

namespace ww::script {

TEST_CASE("a library that is built within a subfolder's project does not get the project's licence") {
  const TempFolder folder;
  const store::Store store(folder / "cache");
  write_file(make_folders(folder / "source/python/deps") / "libfoo.so", "");
  write_file(folder / "source/python/LICENSE", "the project's");
  write_file(make_folders(folder / "tmp/foo-1.2") / "COPYING", "foo's");
  const store::Tree notes =
      note_built_libraries({}, {folder / "tmp", folder / "source"}, folder / "source/python", store);
  CHECK(wheel::noted_licences(notes, "foo", store).size() == 1);
  CHECK(wheel::noted_licences(notes, "python", store).empty());
}

}  // namespace ww::script
