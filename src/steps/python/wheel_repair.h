// Plans the steps that make a freshly built wheel portable: the nightly stamp, the project's own tool and the
// repair.
#pragma once

#include "steps/python/wheel_build.h"

namespace ww::python {

// Returns the step whose output holds the repaired wheel. `built` is the step that `build` planned.
StepId plan_repair(const WheelBuildPlan& build, StepId built);

}  // namespace ww::python
