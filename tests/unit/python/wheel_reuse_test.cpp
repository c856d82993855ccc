#include "steps/python/wheel_reuse.h"

#include <doctest/doctest.h>

namespace ww::python {

TEST_CASE("a wheel is reused where cibuildwheel would reuse it") {
  const auto is_reused = [](const std::string& tags, const std::string& python) {
    return is_reused_for("a-1-" + tags + "-manylinux_2_28_x86_64.whl", python);
  };
  CHECK(is_reused("cp312-abi3", "cp313"));
  CHECK(is_reused("py3-none", "cp314t"));
  CHECK(is_reused("py2.py3-none", "pp311"));
  CHECK(is_reused("py312-none", "cp313"));
  CHECK_FALSE(is_reused("cp312-abi3", "cp311"));
  CHECK_FALSE(is_reused("cp312-abi3", "cp314t"));
  CHECK_FALSE(is_reused("cp310-abi3", "pp311"));
  CHECK_FALSE(is_reused("cp314-none", "cp314t"));
  CHECK_FALSE(is_reused("cp312-cp312", "cp313"));
  CHECK_FALSE(is_reused_for("a-1-py3-none-any.whl", "cp313"));
}

}  // namespace ww::python
