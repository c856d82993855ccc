#include "core/base/text.h"
#include "formats/packaging/platform.h"
#include "formats/packaging/requirement.h"
#include "formats/packaging/version.h"
#include "support/errors.h"

namespace ww::packaging {
namespace {

using Strings = std::vector<std::string>;

TEST_CASE("requires-python") {
  for (const char* admits :
       {"", ">=3.9", ">=3.10.2", ">3.10", "~=3.8", "==3.10.*", ">=2.7, !=3.0.*, <4", "<3.11"}) {
    CAPTURE(admits);
    CHECK(Interpreter::parse("3.10").value_or(Interpreter{}).is_admitted_by(admits));
  }
  for (const char* refuses : {">=3.11", "<3.10", "!=3.10.*", "~=3.9.1", "==3.1.*", ">=3.8,<3.9"}) {
    CAPTURE(refuses);
    CHECK_FALSE(Interpreter::parse("3.10").value_or(Interpreter{}).is_admitted_by(refuses));
  }
  CHECK(Interpreter::parse("3.14t").value_or(Interpreter{}).is_admitted_by(">=3.14"));
}

TEST_CASE("only the chosen extras' requirements apply") {
  CHECK(with_extras({"a", "b; extra == 'test'", "c; extra == \"docs\""}, {"test"}) ==
        Strings{"a", "b; os_name == \"posix\""});
}

TEST_CASE("an extra of the project itself is followed under each condition that leads to it") {
  const Strings lines{"me[mid]; extra == 'test' and python_version < '3'", "me[mid]; extra == 'test'",
                      "me[leaf]; extra == 'mid'", "me[test]; extra == 'leaf'", "dep; extra == 'leaf'"};
  const Strings needed = with_own_extras("me", lines, {"test"});
  CHECK(std::ranges::all_of(needed, [](const std::string& line) { return line.starts_with("dep;"); }));
  CHECK(
      std::ranges::any_of(needed, [](const std::string& line) { return !contains(line, "python_version"); }));
}

TEST_CASE("wheels may be as new as the image's policy, and no newer") {
  const std::string tags = join(Platform{Libc::glibc, 17, "aarch64"}.accepted_tags(), " ");
  CHECK(tags.starts_with("manylinux_2_17_aarch64 manylinux2014_aarch64 manylinux_2_16_aarch64"));
  CHECK(Platform{Libc::musl, 2, "x86_64"}.accepted_tags() ==
        Strings{"musllinux_1_2_x86_64", "musllinux_1_1_x86_64", "linux_x86_64"});
}

}  // namespace
}  // namespace ww::packaging
