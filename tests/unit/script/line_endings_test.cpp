#include "exec/script/line_endings.h"

#include <doctest/doctest.h>

#include "core/base/folder.h"

namespace ww::script {

TEST_CASE("a file with CRLF counts only if the script runs it") {
  const TempFolder folder;
  const store::Store store(folder / "cache");
  write_file(make_folders(folder / "source/ci") / "run.sh", "#!/bin/sh\r\ntrue\r\n", 0777);
  write_file(folder / "source/plain.sh", "true\r\n");
  write_file(folder / "source/sound.sh", "true\necho '\r\n'");
  const store::Tree source = store.ingest_folder(folder / "source");
  const auto found_in = [&](const char* script) {
    return find_crlf_script(script, source, store).value_or("");
  };
  CHECK(found_in("make && ./ci/run.sh") == "ci/run.sh");
  CHECK(found_in("\"$SOURCE/ci/run.sh\" --fast") == "ci/run.sh");
  CHECK(found_in("(bash plain.sh)") == "plain.sh");
  CHECK(found_in("cat plain.sh ./plain.sh; sh sound.sh; sh absent.sh").empty());
}

}  // namespace ww::script
