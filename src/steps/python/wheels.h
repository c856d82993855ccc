// The steps that build, repair and test one wheel.
#pragma once

#include "steps/python/wheel_build.h"
#include "steps/python/wheel_reuse.h"

namespace ww::python {

struct PlannedWheel {
  std::string target;
  packaging::Interpreter python;
  // These two are skipped if the build waited, and found that an earlier Python's wheel serves.
  StepId built{};
  StepId repaired{};
  StepId portable{};           // `repaired`, or the earlier wheel that serves this Python
  std::optional<StepId> test;  // unless the recipe skips it
};

// The test is planned apart, since it may need the wheel of a recipe whose build needs this one.
class WheelPlan {
 public:
  // Plans the build and the repair.
  explicit WheelPlan(WheelBuildPlan build, const EarlierWheels& earlier = {});

  WheelBuildPlan& build() { return build_; }
  const PlannedWheel& wheel() const { return wheel_; }
  const PlannedWheel& add_test(bool is_skipped);

 private:
  WheelBuildPlan build_;
  PlannedWheel wheel_;
};

// Returns the step whose output holds the repaired wheel. `built` is the step that `build` planned.
StepId plan_repair(const WheelBuildPlan& build, StepId built);

// Returns the step that installs and tests `wheel`, or nothing if the recipe skips the test.
std::optional<StepId> plan_test(WheelBuildPlan& build, StepId wheel);

}  // namespace ww::python
