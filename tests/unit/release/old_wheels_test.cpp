#include "release/old_wheels.h"

#include <doctest/doctest.h>

namespace ww::release {
namespace {

using Names = std::vector<std::string>;

const std::string new_312 = "my_owl-2.0-cp312-cp312-linux_x86_64.whl";
const std::string old_312 = "My.Owl-1.0-cp312-cp312-linux_x86_64.whl";
const std::string old_313 = "my_owl-1.0-cp313-cp313-linux_x86_64.whl";
const std::string old_debug = ".debug/my_owl-1.0-cp312-cp312-linux_x86_64.debug.tgz";

TEST_CASE("a whole run replaces all wheels of its projects, and of no other") {
  const Names present{new_312, old_312, old_313, old_debug, "heron-1.0-cp312-cp312-linux_x86_64.whl"};
  CHECK(choose_old_wheels({new_312}, present, false).replaced == Names{old_312, old_313, old_debug});
  CHECK(choose_old_wheels({}, present, false).replaced.empty());
}

TEST_CASE("a partial run replaces a project's wheels only if it has a new one for each") {
  CHECK(choose_old_wheels({new_312}, {old_312, old_debug}, true).replaced == Names{old_312, old_debug});
  const OldWheels old = choose_old_wheels({new_312}, {old_312, old_313, old_debug}, true);
  CHECK(old.replaced.empty());
  CHECK(old.unmatched == Names{old_313});
}

TEST_CASE("only an sdist replaces an sdist") {
  const Names present{"my-owl-1.0.tar.gz"};
  CHECK(choose_old_wheels({new_312}, present, false).replaced.empty());
  CHECK(choose_old_wheels({new_312, "my_owl-2.0.tar.gz"}, present, false).replaced == present);
}

}  // namespace
}  // namespace ww::release
