// Reads the JUnit files that test runners write.
#pragma once

#include "reporting/report/run.h"

namespace ww::report {

struct TestSuite {
  std::string name;
  std::string timestamp;
  std::vector<TestCase> cases;
};

// Nested suites are listed side by side. XML of another kind has none. Throws Fault::step for a file that is
// not well-formed.
std::vector<TestSuite> parse_junit(std::string_view xml);

}  // namespace ww::report
