#include "plan/user_steps.h"

#include <algorithm>

#include "plan/python_packages.h"
#include "plan/sources.h"

namespace ww::plan {

void UserSteps::add(const recipe::Step& step, Site& site, const Libraries& libraries) {
  if (!step.each_python) {
    add_instance(step, site, libraries, nullptr);
    return;
  }
  for (const PythonInfo& python :
       site.pythons(step.pythons.empty() ? site.variant().pythons : step.pythons)) {
    add_instance(step, site, libraries, &python);
  }
}

void UserSteps::add_instance(const recipe::Step& step, Site& site, const Libraries& libraries,
                             const PythonInfo* python) {
  Builder& builder = site.builder();
  Instance own{
      .site = &site, .python = python == nullptr ? "" : python->target, .target = site.target(python)};
  const engine::StepInfo info = builder.info(own.target, step.name, step.name);
  const PlannedSource source =
      step.source ? plan_any_source(site, step.name, *step.source, scripts_of({&step.run}, step.options))
                  : PlannedSource{};
  const PlannedSource committed = source_of_commit(step.source, source, main_);
  const recipe::Variables variables = site.variables(python, committed.commit);
  if (committed.resolved && !step.options.when.holds(variables)) {
    own.id = builder.add(skipped_step(info));
    instances_[step.name].push_back(own);
    return;
  }

  ScriptStep script = site.building_step(info, python);
  if (step.source) work_in_source(site, script, source);
  if (python != nullptr && !step.requirements.specs.empty()) {
    script.use_python_env(
        PackageSet(site, *python, request_for(step.name + " step", step.requirements, variables)).env());
  }
  libraries.mount_in(script);
  for (const std::string& need : step.needs) mount_need(script, need, own);
  if (step.needs_wheels) script.mount("step wheels", wheels_(), steps::paths::in + "/wheels");
  script.spec.script = step.run.expand(variables);
  script.apply(step.options, variables);
  if (!committed.resolved) script.step.after.push_back(committed.tree);
  own.id = builder.add(script.finish(builder.services()));
  instances_[step.name].push_back(own);

  if (!step.exported) return;
  builder.mark_product(own.id);
  if (const steps::Destination* destination = site.scope().options.destination) {
    exports_.push_back(
        builder.add({.info = builder.info(own.target, "export " + step.name, "export " + step.name),
                     .operation = steps::export_operation(*destination, fs::path(step.name) / own.target),
                     .inputs = {{step.name, own.id}}}));
  }
}

// A step sees its own counterpart at $IN/<name>. Where it has none, it sees each at $IN/<name>/<target>.
void UserSteps::mount_need(ScriptStep& script, const std::string& need, const Instance& own) {
  std::vector<Instance> needed = instances_[need];
  const auto narrow = [&](const auto& fits) {
    if (std::any_of(needed.begin(), needed.end(), fits)) std::erase_if(needed, std::not_fn(fits));
  };
  narrow([&](const Instance& other) { return other.site == own.site; });
  narrow([&](const Instance& other) { return other.python == own.python; });
  const bool is_counterpart =
      needed.size() == 1 && (needed[0].python.empty() || needed[0].python == own.python);
  for (const Instance& other : needed) {
    const std::string path = is_counterpart ? need : join_names({need, other.target}, "/");
    script.mount("step " + path, other.id, join_names({steps::paths::in, path}, "/"));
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
