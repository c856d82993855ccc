// Plans the step that installs a repaired wheel and runs the recipe's test on it.
#pragma once

#include "steps/python/wheel_build.h"

namespace ww::python {

// Returns nothing if the recipe skips the test.
std::optional<StepId> plan_test(WheelBuildPlan& build, StepId wheel);

}  // namespace ww::python
