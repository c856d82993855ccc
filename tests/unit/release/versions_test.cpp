#include "steps/release/versions.h"

#include "support/errors.h"

namespace ww::release {

TEST_CASE("the spelling of a name or a version makes no second version") {
  require_one_version({"My_Demo-1.0rc1-py3-none-any.whl", "my-demo-1.0.RC1.tar.gz", "other-2.0.tar.gz"});
}

TEST_CASE("an sdist of another version than its wheel is named") {
  const Error error =
      testing::error_from([] { require_one_version({"a_b-1.0+g1-py3-none-any.whl", "a-b-1.0.tar.gz"}); });
  CHECK(error.message().ends_with("a-b-1.0.tar.gz, a_b-1.0+g1-py3-none-any.whl"));
}

}  // namespace ww::release
