#include "steps/plan/user_steps.h"

#include <algorithm>

#include "steps/builder/builder.h"
#include "steps/builder/script_steps.h"
#include "steps/release/export.h"
#include "steps/requirements/package_set.h"
#include "steps/source/source.h"

namespace ww::plan {

void UserSteps::add(const recipe::Step& step, const system::BuildSystem& system) {
  if (!step.each_python) {
    add_instance(step, system, nullptr);
    return;
  }
  for (const image::Python& python : builder::chosen_pythons(
           system.builder, step.pythons.empty() ? system.builder.variant.pythons : step.pythons)) {
    add_instance(step, system, &python);
  }
}

void UserSteps::add_instance(const recipe::Step& step, const system::BuildSystem& system,
                             const image::Python* python) {
  const builder::Builder& builder = system.builder;
  planner::Planner& planner = builder.planner;
  Instance own{.builder = &builder,
               .python = python == nullptr ? "" : python->tag(),
               .target = builder.target(python)};
  const engine::StepInfo info = planner.info(own.target, step.name, step.name);
  const source::PlannedSource source =
      step.source ? source::plan_source(builder, options_.local_sources, step.name, *step.source,
                                        source::scripts_of({&step.run}, step.options))
                  : source::PlannedSource{};
  const source::PlannedSource committed = source::source_of_commit(step.source, source, main_);
  const recipe::Variables variables = builder.variables(python, committed.commit);
  if (committed.resolved && !step.options.when.holds(variables)) {
    own.id = planner.add(script::skipped_step(info));
    instances_[step.name].push_back(own);
    return;
  }

  script::ScriptStep script = builder::building_step(builder, info, python);
  if (step.source) source::work_in_source(builder, script, source);
  if (python != nullptr && !step.requirements.specs.empty()) {
    requirements::PackageRequest request =
        requirements::request_for(step.name + " step", step.requirements, variables);
    if (step.source) request.files.source = source.tree;
    script.use_python_env(requirements::plan_env(system.install_target(*python), std::move(request)));
  }
  system.libraries.mount_in(script);
  for (const std::string& need : step.needs) mount_need(script, need, own);
  if (step.needs_wheels) script.mount("step wheels", wheels_(), script::paths::in + "/wheels");
  script.spec.script = step.run.expand(variables);
  script.apply(step.options, variables);
  if (!committed.resolved) script.step.after.push_back(committed.tree);
  own.id = builder.add(script);
  instances_[step.name].push_back(own);

  if (!step.exported) return;
  planner.mark_product(own.id);
  if (const release::Destination* destination = options_.destination) {
    exports_.push_back(
        planner.add({.info = planner.info(own.target, "export " + step.name, "export " + step.name),
                     .operation = release::export_operation(*destination, fs::path(step.name) / own.target),
                     .inputs = {{step.name, own.id}}}));
  }
}

// A step sees its own counterpart at $IN/<name>. Where it has none, it sees each at $IN/<name>/<target>.
void UserSteps::mount_need(script::ScriptStep& script, const std::string& need, const Instance& own) {
  std::vector<Instance> needed = instances_[need];
  const auto narrow = [&](const auto& fits) {
    if (std::ranges::any_of(needed, fits)) std::erase_if(needed, std::not_fn(fits));
  };
  narrow([&](const Instance& other) { return other.builder == own.builder; });
  narrow([&](const Instance& other) { return other.python == own.python; });
  const bool is_counterpart =
      needed.size() == 1 && (needed[0].python.empty() || needed[0].python == own.python);
  for (const Instance& other : needed) {
    const std::string path = is_counterpart ? need : join_names({need, other.target}, "/");
    script.mount("step " + path, other.id, join_names({script::paths::in, path}, "/"));
  }
}

std::vector<StepId> UserSteps::all() const {
  std::vector<StepId> steps = exports_;
  for (const auto& [name, instances] : instances_) {
    for (const Instance& instance : instances) steps.push_back(instance.id);
  }
  return steps;
}

}  // namespace ww::plan
