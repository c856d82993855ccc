#include "steps/release/release.h"

#include <fmt/core.h>

#include "steps/builder/builder.h"
#include "steps/builder/script_steps.h"
#include "steps/requirements/package_set.h"

namespace ww::release {
namespace {

engine::Step make_gate(const planner::Planner& planner, const Candidate& candidate) {
  // A step whose `when` is false must not skip the publishing.
  engine::Step gate{.info = planner.info("", "publishable", "gather wheels to publish"),
                    .inputs = candidate.tested,
                    .after = candidate.steps,
                    .rerun = engine::Rerun::always,
                    .accepts_skipped = true};
  std::vector<Required> required;
  const auto require = [&](StepId step, StepId blamed, bool may_be_quarantined) {
    const engine::StepInfo& info = planner.info_of(step);
    required.push_back({.step = info.name,
                        .blamed = planner.info_of(blamed).name,
                        .is_quarantined = may_be_quarantined && !info.quarantine.empty()});
    gate.watches.push_back(step);
    if (blamed != step) gate.watches.push_back(blamed);
  };
  // No quarantine makes up for a file that is missing.
  for (const python::PlannedWheel& wheel : candidate.wheels) {
    require(wheel.portable, wheel.built, false);
    if (wheel.test) require(*wheel.test, *wheel.test, true);
  }
  for (const StepId sdist : candidate.sdists) require(sdist, sdist, false);
  for (const StepId test : candidate.joint_tests) require(test, test, true);
  if (candidate.comparison) require(*candidate.comparison, *candidate.comparison, false);
  gate.operation = publishable_operation(std::move(required), candidate.withheld_by);
  return gate;
}

StepId plan_upload(const builder::Builder& builder, requirements::WheelSupply& supply,
                   const recipe::Publish& publish, StepId wheels) {
  const image::Python python = builder::some_python(builder);
  script::ScriptStep step =
      builder::building_step(builder, builder.planner.info("", "upload", "run the publish script"), &python);
  if (!publish.requirements.specs.empty())
    step.use_python_env(requirements::plan_env(
        {builder, supply, python}, requirements::request_for("publish", publish.requirements, {})));
  step.mount("wheels", wheels, script::paths::in + "/wheels");
  step.spec.script = publish.run.expand({});
  step.apply(publish.options, {});
  step.step.rerun = engine::Rerun::always;
  // A lost job is submitted again, and an upload must not happen twice.
  step.step.may_run_in_cluster = false;
  step.step.info.host_use = engine::HostUse::writes;
  return builder.add(step);
}

}  // namespace

StepId plan_delivery(planner::Planner& planner, const python::PlannedWheel& wheel,
                     const std::vector<python::PlannedWheel>& family, std::optional<StepId> version_check,
                     Destination* destination) {
  engine::Step step{.info = planner.info(wheel.target, "deliver", "deliver wheel"),
                    .inputs = {{wheel.target, wheel.portable}}};
  if (version_check) step.after = {*version_check};
  DueTests due;
  for (const python::PlannedWheel& each : family) {
    if (!each.test) continue;
    (each.target == wheel.target ? step.watches : step.awaits).push_back(*each.test);
    due[planner.info_of(*each.test).name] = each.python.tag();
  }
  // All architectures of a collection may need the same pure wheel.
  const recipe::Recipe& recipe = planner.recipe();
  step.operation = deliver_wheels_operation(
      destination, recipe.collection ? recipe.name : planner.info_of(family.front().built).name,
      std::move(due));
  return planner.add(std::move(step));
}

StepId plan_sdist_delivery(planner::Planner& planner, const std::string& name, StepId sdist, StepId proof,
                           Destination* destination, bool is_nightly) {
  const auto withhold = [](const engine::StepContext& context) {
    context.tell(
        "the sdist is not delivered: it would pass for the release, since "
        "only wheels get a nightly version");
    return engine::Result{.skipped = true};
  };
  return planner.add(
      {.info = planner.info("", "deliver-" + name, "deliver sdist"),
       .operation = is_nightly ? engine::make_operation("withhold sdist", {}, withhold, engine::writes_host)
                               : deliver_wheels_operation(destination, planner.recipe().name, {}),
       .inputs = {{"sdist", sdist}},
       .after = {proof}});
}

void plan_publishing(const builder::Builder& builder, requirements::WheelSupply& supply,
                     const Candidate& candidate, std::function<std::string()> local_commit, Attest attest) {
  planner::Planner& planner = builder.planner;
  const recipe::Recipe& recipe = planner.recipe();
  const recipe::Publish& publish = *recipe.publish;
  if (!publish.options.when.holds({})) {
    planner.add(script::skipped_step(planner.info("", "publish", "publish")));
    return;
  }
  const engine::Step gate = make_gate(planner, candidate);
  const StepId wheels = planner.add(gate);
  engine::Step step{.info = planner.info("", "publish", "publish to folder"),
                    .inputs = {{wheels_to_publish, wheels}}};
  // The upload goes first, so that `latest` never names a run that failed.
  if (!publish.run.empty()) {
    step.after = {plan_upload(builder, supply, publish, wheels)};
    planner.mark_publishing(step.after.front());
  }
  if (!publish.dir) return;

  Provenance provenance{.recipe = recipe.name,
                        .recipe_digest = recipe.digest,
                        .date = fmt::format("{}-{}-{}", recipe.date.substr(0, 4), recipe.date.substr(4, 2),
                                            recipe.date.substr(6)),
                        .images = {candidate.images.begin(), candidate.images.end()},
                        .lock = planner.pinned()};
  const auto source = provenance.lock.entries.find({lock::Kind::source});
  if (source != provenance.lock.entries.end() && lock::PinnedCommit::is(source->second))
    provenance.commit = lock::PinnedCommit::from(source->second).id;
  for (const StepId need : gate.needs()) {
    const engine::StepInfo& info = planner.info_of(need);
    if (info.quarantine.empty()) continue;
    provenance.quarantined[info.name] = info.quarantine;
    step.watches.push_back(need);
  }
  step.operation =
      publish_operation({*publish.dir, publish.keep, std::move(provenance), std::move(local_commit),
                         planner.downloads(), recipe.collection.has_value(), std::move(attest)});
  planner.mark_publishing(planner.add(std::move(step)));
}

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
