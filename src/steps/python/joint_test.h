// The test of a collection's wheels together, for one target.
#pragma once

#include "steps/requirements/install_target.h"

namespace ww::python {

struct JointTest {
  std::map<std::string, StepId> wheels;                     // the steps that give them, or their placeholders
  std::vector<std::string> requirements;                    // that they are to meet
  std::map<std::string, std::string> versions;              // that were pinned, by package
  std::map<std::string, std::vector<std::string>> imports;  // by package, in place of its top-level modules
  engine::Findings warnings;                                // on the collection's requirement files
};

// Returns the step that installs them with no index, imports each, and runs `test`. Nothing if it is skipped.
std::optional<StepId> plan_joint_test(const requirements::InstallTarget& target, const JointTest& joint,
                                      const recipe::Test& test, bool is_skipped);

}  // namespace ww::python
