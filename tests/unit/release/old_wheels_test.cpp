#include "steps/release/old_wheels.h"

#include <doctest/doctest.h>

namespace ww::release {
namespace {

using Names = std::vector<std::string>;

const std::string new_312 = "my_owl-2.0-cp312-cp312-linux_x86_64.whl";
const std::string old_312 = "My.Owl-1.0-cp312-cp312-linux_x86_64.whl";
const std::string old_313 = "my_owl-1.0-cp313-cp313-linux_x86_64.whl";
const std::string old_debug = ".debug/my_owl-1.0-cp312-cp312-linux_x86_64.debug.tgz";

TEST_CASE("a wheel replaces the older ones of its project that have its tags") {
  const Names present{new_312, old_312, old_313, old_debug, "heron-1.0-cp312-cp312-linux_x86_64.whl"};
  const OldWheels old = choose_old_wheels({new_312}, present);
  CHECK(old.replaced == Names{old_312, old_debug});
  CHECK(old.unmatched == Names{old_313});
  CHECK(choose_old_wheels({}, present).replaced.empty());
}

TEST_CASE("only a lower version is older") {
  const auto replaces = [](const std::string& one, const std::string& other) {
    return !choose_old_wheels({"owl-" + one + "-py3-none-any.whl"}, {"owl-" + other + "-py3-none-any.whl"})
                .replaced.empty();
  };
  CHECK(replaces("1.10", "1.9"));
  CHECK(replaces("1.0.dev2+gabc1234", "1.0.dev1+gdef1234"));
  CHECK(replaces("1.0+10.gabc1234", "1.0+9.gdef1234"));
  CHECK_FALSE(replaces("1.0.dev1", "1.0.dev2"));
  CHECK_FALSE(replaces("1.0+cuda", "1.0+cpu"));
  CHECK_FALSE(replaces("1.0+cpu", "1.0"));
  CHECK_FALSE(replaces("1.0", "unreadable"));
  CHECK(replaces("2.0+cpu", "1.0+cpu"));
  CHECK(replaces("2.0+cu118.git1a2b3c4", "1.0+cu118.git5d6e7f8"));
  CHECK(replaces("2.0", "2.0.dev3+g1a2b3c4.d20300101"));
  CHECK(replaces("2.0+build.58", "1.0+build.57"));
  CHECK_FALSE(replaces("2.0+cuda", "1.0+cpu"));
  CHECK_FALSE(replaces("2.0", "1.0+cpu"));
  CHECK_FALSE(replaces("1.1+gcc13", "1.0+gcc12"));
  CHECK_FALSE(replaces("2.0+cu121", "1.0+cu118"));
  CHECK_FALSE(replaces("2.0+rocm6.2", "1.0+rocm6.1"));
}

TEST_CASE("only an sdist replaces an sdist") {
  const Names present{"my-owl-1.0.tar.gz"};
  CHECK(choose_old_wheels({new_312}, present).replaced.empty());
  CHECK(choose_old_wheels({new_312, "my_owl-2.0.tar.gz"}, present).replaced == present);
}

}  // namespace
}  // namespace ww::release
