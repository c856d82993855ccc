// The steps that build, repair and test one wheel.
#pragma once

#include "python/wheel_build.h"

namespace ww::python {

struct PlannedWheel {
  std::string target;
  packaging::Interpreter python;
  StepId built{};
  StepId portable{};           // repaired and audited
  std::optional<StepId> test;  // unless the recipe skips it
};

// Whether it may turn out to be abi3 or pure.
bool may_serve_other_pythons(const WheelRequest& request);

// `earlier` is another Python's build, whose wheel is used if it serves this one too.
PlannedWheel plan_wheel(const WheelRequest& request, std::optional<StepId> earlier);

}  // namespace ww::python
