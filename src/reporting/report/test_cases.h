// Gives a run's tests the cases of their own JUnit files.
#pragma once

#include "core/engine/remote_cache.h"
#include "core/engine/secret_mask.h"
#include "core/store/store.h"
#include "reporting/report/run.h"

namespace ww::report {

struct TestSuite {
  std::string name;
  std::string timestamp;
  std::vector<TestCase> cases;
};

// Reads a JUnit file that a test runner wrote.
// Nested suites are listed side by side. XML of another kind has none. Throws Fault::step for a file that is
// not well-formed.
std::vector<TestSuite> parse_junit(std::string_view xml);

// Reads each *.xml that a test left in its output, whether it passed, failed or was cached. A file that
// cannot be read gives a warning. `remote` may be null.
void gather_test_cases(Run& run, const store::Store& store, engine::RemoteCache* remote,
                       const engine::SecretMask& mask);

// Gives a run that was read from report.json the cases of the junit.xml in `folder`, if this run wrote it.
void restore_test_cases(Run& run, const fs::path& folder);

}  // namespace ww::report
