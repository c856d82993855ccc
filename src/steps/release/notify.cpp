#include "steps/release/notify.h"

#include "steps/builder/pythons.h"
#include "steps/builder/script_steps.h"
#include "steps/requirements/package_set.h"

namespace ww::release {

void plan_notifying(const builder::Builder& builder, requirements::WheelSupply& supply,
                    const std::optional<Notification>& notification) {
  planner::Planner& planner = builder.planner;
  const recipe::Notify& notify = planner.recipe().notify.value();
  if (!notify.options.when.holds({}) || (!notification && notify.requirements.specs.empty())) return;
  const image::Python python = builder::some_python(builder);
  const requirements::InstallTarget target{builder, supply, python};
  const requirements::PackageRequest packages = requirements::request_for("notify", notify.requirements, {});
  if (!notification) {
    planner::pending_query([&] { return requirements::PackageSet(target, packages); });
    return;
  }

  script::ScriptStep step =
      builder::building_step(builder, planner.info("", notify_step, "run the notify script"), &python);
  if (!notify.requirements.specs.empty()) step.use_python_env(requirements::plan_env(target, packages));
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
  builder.add(step);
}

}  // namespace ww::release
