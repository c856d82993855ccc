#include "steps/release/notify.h"

#include "steps/requirements/package_set.h"

namespace ww::release {

void plan_notifying(image::StepFactory& factory, const std::optional<Notification>& notification) {
  planner::Planner& planner = factory.planner();
  const recipe::Notify& notify = planner.recipe().notify.value();
  if (!notify.options.when.holds({}) || (!notification && notify.requirements.specs.empty())) return;
  const image::Python python = factory.some_python();
  const requirements::PackageSet packages(factory, python,
                                          requirements::request_for("notify", notify.requirements, {}));
  if (!notification) return;

  script::ScriptStep step =
      factory.building_step(planner.info("", notify_step, "run the notify script"), &python);
  if (!notify.requirements.specs.empty()) step.use_python_env(packages.env());
  step.spec.helper_files["summary.txt"] = notification->summary;
  step.spec.helper_files["report.json"] = notification->report_json;
  step.spec.env["CHANGE"] = notification->change;
  step.spec.env["SUMMARY"] = script::paths::helpers + "/summary.txt";
  step.spec.env["REPORT"] = script::paths::helpers + "/report.json";
  step.spec.script = notify.run.expand({});
  step.apply(notify.options, {});
  // The script must not hold up the job that it reports on.
  if (!step.spec.timeout) step.spec.timeout = std::chrono::minutes(5);
  step.step.rerun = engine::Rerun::always;
  planner.add(step.finish(planner));
}

}  // namespace ww::release
