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

// The test is planned apart, since it may need the wheel of a recipe whose build needs this one.
class WheelPlan {
 public:
  // Plans the build and the repair. `earlier` is another Python's build, whose wheel is used if it serves
  // this one too.
  WheelPlan(WheelRequest request, std::optional<StepId> earlier);
  WheelPlan(const WheelPlan&) = delete;
  WheelPlan& operator=(const WheelPlan&) = delete;
  ~WheelPlan() = default;

  const WheelRequest& request() const { return request_; }
  const PlannedWheel& wheel() const { return wheel_; }
  const PlannedWheel& with_test();
  const PlannedWheel& without_test();

 private:
  WheelRequest request_;
  WheelBuildPlan build_;
  PlannedWheel wheel_;
};

}  // namespace ww::python
