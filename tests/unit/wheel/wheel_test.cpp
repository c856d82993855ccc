#include <doctest/doctest.h>

#include "core/base/folder.h"
#include "formats/packaging/metadata.h"
#include "formats/packaging/requirement.h"
#include "formats/wheel/library_view.h"
#include "formats/wheel/links.h"
#include "formats/wheel/repair.h"
#include "formats/wheel/wheel_file.h"
#include "support/errors.h"

using namespace ww;
using namespace ww::wheel;

using Strings = std::vector<std::string>;

TEST_CASE("a wheel's name is taken apart, and put together sorted") {
  const WheelName name =
      WheelName::parse("Foo_Bar-1.0+cpu-2-py3.py2-none-manylinux_2_5_i686.manylinux1_i686.whl");
  CHECK((name.distribution == "Foo_Bar" && name.version == "1.0+cpu" && name.build == "2"));
  CHECK(name.file_name() == "Foo_Bar-1.0+cpu-2-py2.py3-none-manylinux1_i686.manylinux_2_5_i686.whl");
  CHECK(name.expanded_tags().size() == 4);
  CHECK(packaging::normalize_project_name("Foo_.-Bar") == "foo-bar");
  for (const char* bad :
       {"a-1-py3-none.whl", "a-1-py3-none-any.zip", "a-1-py3--any.whl", "a/b-1-py3-none-any.whl"}) {
    CHECK(testing::error_from([&] { WheelName::parse(bad); }).fault() == Fault::input);
  }
}

TEST_CASE("tags admit the Pythons that an installer would") {
  const auto admitted = [](const std::string& tags) {
    Strings pythons{"cp39", "cp310", "cp314", "cp314t"};
    const WheelName name = WheelName::parse("a-1-" + tags + "-any.whl");
    std::erase_if(pythons, [&](const std::string& python) { return !name.supports(python); });
    return pythons;
  };
  CHECK(admitted("py2.py3-none").size() == 4);
  CHECK(admitted("py2-none").empty());
  CHECK(admitted("py310-none") == Strings{"cp310", "cp314", "cp314t"});
  CHECK(admitted("cp310-abi3") == Strings{"cp310", "cp314"});
  CHECK(admitted("cp314-cp314") == Strings{"cp314"});
  CHECK(admitted("cp314-cp314t") == Strings{"cp314t"});
}

TEST_CASE("levels are known by each of their spellings") {
  for (const char* good : {"manylinux2014", "manylinux_2_28", "manylinux1_i686", "musllinux_1_2_aarch64"}) {
    CHECK(is_known_policy(good));
  }
  for (const char* bad : {"", "linux_x86_64", "manylinux_2_30", "manylinux1_aarch64", "manylinux_2_17_vax"}) {
    CHECK_FALSE(is_known_policy(bad));
  }
}

TEST_CASE("metadata ends at the blank line") {
  const packaging::Metadata metadata = packaging::parse_metadata(
      "name: a\r\nVersion: 1\r\nRequires-Dist: b;\r\n extra == 'x'\r\nRequires-Dist: c\r\n\r\nRequires-Dist: "
      "d");
  CHECK((metadata.name == "a" && metadata.version == "1"));
  CHECK(metadata.requires_dist == Strings{"b; extra == 'x'", "c"});
  CHECK(packaging::with_field("Tag: 1\nA: b\ntag: 2\n\nTag: 3", "Tag", {"x", "y"}) ==
        "Tag: x\nTag: y\nA: b\n\nTag: 3");
  CHECK(packaging::with_field("A: b", "Tag", {"x"}) == "A: b\nTag: x\n");
}

TEST_CASE("rows of RECORD are CSV") {
  const RecordRow empty = RecordRow::of("\"a\",b", Digest::of(""), 0);
  CHECK(empty.to_csv() == "\"\"\"a\"\",b\",sha256=47DEQpj8HBSa-_TImW-5JCeuQeRkm5NMpJWZG3hSuFU,0\n");
  std::vector<RecordRow> rows;
  for_each_record_row(empty.to_csv() + "\r\nq\"x,,", [&](const RecordRow& row) { rows.push_back(row); });
  CHECK(rows == std::vector<RecordRow>{empty, {.path = "q\"x"}});
}

TEST_CASE("an RPATH is followed from the installed place") {
  const InstallPath folder = InstallPath::of("a-1.data/platlib/x/y/m.so").folder();
  CHECK(folder.follow("${ORIGIN}/./../../b/") == InstallPath{.path = "b"});
  for (const char* stray : {"$ORIGIN/../../../site-packages", "/b", "b", "", "$ORIGINAL"})
    CHECK_FALSE(folder.follow(stray));
  CHECK(folder.entry_for({.path = "x/z"}) == "$ORIGIN/../z");
  CHECK(InstallPath::of("a-1.data/scripts/t").folder().follow("$ORIGIN/../lib") ==
        InstallPath::of("a-1.data/data/lib/l.so").folder());
}

TEST_CASE("a view resolves paths as its sandbox would, never as the host would") {
  const TempFolder host;
  for (const char* file :
       {"image/usr/lib/libimage.so", "image/build/prefix/lib/libhidden.so", "one/lib/libone.so.1",
        "two/lib/libtwo.so", "two/lib64/libtwo.so", "host/libhost.so"}) {
    write_file(make_folders((host / file).parent_path()) / fs::path(file).filename(), "");
  }
  fs::create_symlink("/usr/lib", host / "image/lib");
  fs::create_symlink("/build/prefix/lib/libone.so.1", host / "two/lib/libone.so");
  fs::create_symlink(host / "host/libhost.so", host / "one/lib/libabsolute.so");
  fs::create_symlink("../../host/libhost.so", host / "one/lib/librelative.so");
  fs::create_symlink("libloop.so", host / "one/lib/libloop.so");
  fs::create_symlink(host / "host", host / "two/share");
  make_folders(host / "one/share");
  const LibraryView view{.mounts = {{host / "image", "/"},
                                    {host / "one", "/build/prefix", LibraryOrigin{.name = "one"}},
                                    {host / "two", "/build/prefix/", LibraryOrigin{.name = "two"}}}};

  CHECK(view.find("/lib/../../../lib/libimage.so").value().path == "/usr/lib/libimage.so");
  CHECK(view.find("/build/prefix/lib/libtwo.so").value().provenance.value().name == "two");
  CHECK(view.find("/build/prefix/lib/libone.so").value().host == host / "one/lib/libone.so.1");
  for (const char* absent : {"lib/libhidden.so", "lib/libabsolute.so", "lib/librelative.so", "lib/libloop.so",
                             "share/libhost.so", "lib"}) {
    CHECK_FALSE(view.find(fs::path("/build/prefix") / absent));
  }

  write_file(make_folders(host / "image/etc/conf.d") / "a.conf", "/opt/a # why\ninclude ../ld.so.conf\n");
  write_file(host / "image/etc/ld.so.conf", "include conf.d/*.conf\n/opt/b\n");
  CHECK(view.system_folders() ==
        std::vector<fs::path>{"/opt/a", "/opt/b", "/lib64", "/usr/lib64", "/lib", "/usr/lib"});
}
