#include "core/base/variables.h"

#include <doctest/doctest.h>

namespace ww {

TEST_CASE("only whole names of known variables are expanded") {
  const std::map<std::string, std::string> known{{"PATH", "/bin:$HOME"}, {"HOME", "/home"}};
  CHECK(expand_variables("/opt:$PATH:${HOME}s", known) == "/opt:/bin:$HOME:/homes");
  for (const char* text : {"$PATH_MORE", "$ORIGIN/lib", "${PATH:-x}", "${PATH", "${}", "5$", "$(PATH)"})
    CHECK(expand_variables(text, known) == text);
}

}  // namespace ww
