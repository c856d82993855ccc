#include "steps/python/wheels.h"

#include "exec/script/step.h"

namespace ww::python {

WheelPlan::WheelPlan(WheelBuildPlan build, const EarlierWheels& earlier)
    : build_(std::move(build)),
      wheel_{.target = build_.builder().target(&build_.request().python), .python = build_.request().python} {
  wheel_.built = build_.plan_build(
      earlier.are_worth_waiting_for ? std::optional(plan_need_for_build(build_, earlier)) : std::nullopt);
  wheel_.repaired = plan_repair(build_, wheel_.built);
  wheel_.portable =
      earlier.steps.empty() ? wheel_.repaired : plan_choice(build_, earlier, wheel_.repaired, wheel_.built);
}

const PlannedWheel& WheelPlan::add_test(bool is_skipped) {
  if (is_skipped) {
    build_.builder().planner.add(script::skipped_step(build_.info("test", "test wheel")));
  } else {
    wheel_.test = plan_test(build_, wheel_.portable);
  }
  return wheel_;
}

}  // namespace ww::python
