// The steps that build, repair and test one wheel.
#pragma once

#include "formats/wheel/nightly.h"
#include "steps/python/wheel_reuse.h"

namespace ww::python {

struct PlannedWheel {
  std::string target;
  packaging::Interpreter python;
  StepId
      built{};  // skipped, as is the next, if the build waited and found an earlier Python's wheel to serve
  StepId repaired{};
  StepId portable{};           // that, or the earlier wheel that serves this Python
  std::optional<StepId> test;  // unless the recipe skips it
};

// The test is planned apart, since it may need the wheel of a recipe whose build needs this one.
class WheelPlan {
 public:
  // Plans the build and the repair. `nightlies` are those of the whole run.
  explicit WheelPlan(WheelRequest request, const EarlierWheels& earlier = {},
                     wheel::NightlyProjects nightlies = {});
  WheelPlan(const WheelPlan&) = delete;
  WheelPlan& operator=(const WheelPlan&) = delete;
  ~WheelPlan() = default;

  const WheelRequest& request() const { return request_; }
  const PlannedWheel& wheel() const { return wheel_; }
  const PlannedWheel& with_test();
  const PlannedWheel& without_test();
  script::ScriptStep step_building_from(StepId sdist_files) { return build_.step_building_from(sdist_files); }

 private:
  WheelRequest request_;
  wheel::NightlyProjects nightlies_;
  WheelBuildPlan build_;
  PlannedWheel wheel_;
};

}  // namespace ww::python
