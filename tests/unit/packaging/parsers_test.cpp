// Versions, requirements and TOML, as their specifications spell them.
#include "core/base/text.h"
#include "formats/packaging/requirement.h"
#include "formats/packaging/toml.h"
#include "formats/packaging/version.h"
#include "support/errors.h"

namespace ww::packaging {
namespace {

Version version_of(std::string_view text) {
  return Version::parse(text).value();
}

TEST_CASE("a version is normalised, and ordered as PEP 440 says") {
  CHECK(version_of("V1.02-ALPHA.3-4.dev+Ab_01").text() == "1.2a3.post4.dev0+ab.1");
  CHECK(version_of("1.0") == version_of("1"));
  CHECK_FALSE(Version::parse("1.0-final"));
  const std::vector<std::string> rising =
      split("1.dev1 1a1 1b1 1rc1 1 1+a 1+2 1.post1.dev1 1.post1 1.1 1!0", ' ');
  for (std::size_t i = 1; i < rising.size(); ++i) {
    CAPTURE(rising[i]);
    CHECK(version_of(rising[i - 1]) < version_of(rising[i]));
  }
}

TEST_CASE("a requirement is taken apart, and a URL keeps its semicolon") {
  const Requirement ranged("Foo_Bar[a, b] (>=1, <2) ; os_name == 'posix'");
  CHECK(ranged.project == "foo-bar");
  CHECK(join(ranged.extras, "|") == "a|b");
  CHECK(ranged.specifiers == ">=1, <2");
  CHECK(ranged.marker == "os_name == 'posix'");
  CHECK(ranged.admits("1.5"));
  CHECK_FALSE(ranged.admits("2"));
  const Requirement direct("x @ file:///a;b.whl ; extra == 'e'");
  CHECK(direct.url == "file:///a;b.whl");
  CHECK(direct.marker == "extra == 'e'");
}

TEST_CASE("TOML keeps the order of its keys, and a fault shows its place") {
  const Toml top = parse_toml("[t]\nz = true\na = ['x', 2]\n", "p.toml");
  CHECK(top["t"].children.front().key == "z");
  CHECK(top["t"]["z"].text == "True");
  CHECK(join(top["t"]["a"].texts(), "|") == "x|2");
  CHECK_FALSE(static_cast<bool>(top["t"]["z"]["deeper"]));
  CHECK(contains(testing::error_from([] { parse_toml("a = 1\nb = \n", "p.toml"); }).message(), "p.toml:2:"));
}

}  // namespace
}  // namespace ww::packaging
