#include "steps/python/joint_test.h"

#include <fmt/core.h>

#include "exec/planner/trees.h"
#include "steps/builder/script_steps.h"
#include "steps/python/embedded.h"
#include "steps/python/repair_step.h"
#include "steps/requirements/package_set.h"

namespace ww::python {
namespace {

void add_check(script::ScriptStep& step, const JointTest& joint, StepId wheels) {
  step.mount(wheels_input, wheels, wheels_folder);
  step.spec.env["PYTHONFAULTHANDLER"] = "1";
  step.need_context.is_test = step.step.info.is_test = true;
  step.step.info.emulated = step.spec.emulated;
  step.spec.helper_files["check_collection.py"] = embedded_files().at("check_collection.py");
  std::string& listed = step.spec.helper_files["collection.txt"] = join(joint.requirements, "\n") + '\n';
  for (const auto& [name, version] : joint.versions) listed += fmt::format("{}==={}\n", name, version);
  std::string& imports = step.spec.helper_files["imports.txt"];
  for (const auto& [package, modules] : joint.imports)
    imports += fmt::format("{} {}\n", package, join(modules, " "));
  step.run_first(
      fmt::format("\"$PYTHON\" -B {}/check_collection.py {}", script::paths::helpers, wheels_folder));
}

}  // namespace

std::optional<StepId> plan_joint_test(const requirements::InstallTarget& target, const JointTest& joint,
                                      const recipe::Test& test, bool is_skipped) {
  const builder::Builder& builder = target.builder;
  planner::Planner& planner = builder.planner;
  // These are steps of no target, so that shards can build the packages and leave this to a run of them all.
  const auto info = [&](const std::string& name, const std::string& title) {
    return planner.info("", name + '-' + target.name(), fmt::format("{} ({})", title, target.name()));
  };
  const auto gather = [warnings = joint.warnings](const engine::StepContext& context) {
    return engine::Result{
        .output = context.store.put_tree(planner::merge_inputs(context, planner::Clash::is_error)),
        .changed = false,
        .warnings = warnings};
  };
  const std::string warnings = join(transformed(joint.warnings, &engine::Finding::text), "\n");
  const StepId wheels =
      planner.add({.info = info("gather", "gather the collection"),
                   .operation = engine::make_operation("gather collection", {{"warnings", warnings}}, gather),
                   .inputs = joint.wheels});
  const engine::StepInfo test_info = info("test", "test the collection");
  if (is_skipped) {
    planner.add(script::skipped_step(test_info));
    return std::nullopt;
  }
  const recipe::Variables variables = builder.variables(&target.python, std::nullopt);
  const bool has_script = !test.run.empty() && test.options.when.holds(variables);
  requirements::PackageRequest tools = has_script
                                           ? requirements::request_for("test", test.requirements, variables)
                                           : requirements::PackageRequest{.purpose = "test"};
  tools.files.are_for_test = true;
  // The collection's wheels replace any of the tools' packages, so both must agree on the versions.
  for (const auto& [name, version] : joint.versions)
    tools.constraint_lines.push_back(fmt::format("{}=={}", name, version));
  script::ScriptStep step = test.build_tools ? builder::building_step(builder, test_info, &target.python)
                                             : builder::bare_step(builder, test_info, &target.python);
  // A tool of the test must not make up for what a package needs and does not declare.
  if (!tools.requirements.empty() || !tools.files.requirements.empty()) {
    script::ScriptStep alone =
        builder::bare_step(builder, info("import", "import the collection"), &target.python);
    alone.use_python_env(requirements::plan_env(target, {.purpose = "import"}), true);
    alone.apply({.env = test.options.env}, variables);
    add_check(alone, joint, wheels);
    step.step.after.push_back(builder.add(alone));
  }
  step.use_python_env(requirements::plan_env(target, std::move(tools)), true);
  if (has_script) {
    step.spec.script = test.run.expand(variables);
    step.apply(test.options, variables);
  }
  add_check(step, joint, wheels);
  return builder.add(step);
}

}  // namespace ww::python
