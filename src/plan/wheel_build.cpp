#include "plan/wheel_build.h"

#include <fmt/core.h>

#include "base/text.h"
#include "plan/python_packages.h"
#include "plan/rust.h"
#include "steps/backend.h"
#include "steps/trees.h"

namespace ww::plan {

std::vector<std::string> tools_for_wheels(const recipe::Variant& variant, const Project& project) {
  std::vector<std::string> tools;
  if (variant.build.ccache) tools.emplace_back("ccache");
  if (builds_rust(variant, project)) tools.emplace_back("rust");
  return tools;
}

WheelBuildPlan::WheelBuildPlan(Site& site, const Project& project, const Libraries& libraries,
                               PythonInfo python)
    : site_(site),
      project_(project),
      libraries_(libraries),
      python_(std::move(python)),
      build_(site.variant().build),
      variables_(site.variables(&python_, project.source.commit)) {}

StepId WheelBuildPlan::plan_build(std::optional<StepId> earlier) {
  Builder& builder = site_.builder();
  const steps::PythonProject& description = project_.description;
  const auto refuse = [&](const std::string& message, const std::string& hint) {
    return builder.add({.info = builder.info(site_.target(&python_), "build", "build wheel"),
                        .operation = steps::failing_operation(message, hint)});
  };
  if (!project_.pending && !steps::admits_python(description.requires_python, python_.version)) {
    return refuse(
        fmt::format("the project requires Python {}, which rules out {}", description.requires_python,
                    python_.version),
        fmt::format("take {} out of `python`, or build another version of the project", python_.version));
  }
  if (!project_.pending && !description.has_build_files && build_.run.empty() && build_.before.empty()) {
    const std::string& subdir = project_.source.subdir;
    return refuse(
        "the source has no pyproject.toml or setup.py " + (subdir.empty() ? "at its top" : "in " + subdir),
        "name the project's folder in `source.subdir`, or say how to build it in `build.run`");
  }

  ScriptStep build = step_in_source("build", "build wheel", plan_env());
  if (build_.run.empty()) {
    call_backend(build, "build");
  } else {
    build.spec.script += build_.run.expand(variables_);
  }
  if (earlier) build.step.inputs[steps::WheelBuild::earlier_input] = *earlier;
  const recipe::Repair& repair = site_.variant().repair;
  const steps::BuildGuards guards{
      .subdir = join_names({project_.source.path_in_history, project_.source.subdir}, "/"),
      .allowed = repair.allow,
      .allow_native_cpu = repair.allow_isa_extensions,
      .compiler_marks_native_cpu =
          site_.build_runtime(&python_, tools_for_wheels(site_.variant(), project_)).marks_native_cpu};
  return builder.add(build.finish<steps::WheelBuild>(builder.services(), python_.target, guards));
}

StepId WheelBuildPlan::plan_env() {
  if (project_.pending) return *project_.pending;
  const steps::PythonProject& description = project_.description;
  const bool uses_projects_own = build_.run.empty() || description.has_build_files;
  PackageSet::Request request =
      request_for("build", build_.requirements, variables_,
                  uses_projects_own ? description.build_requirements : std::vector<std::string>{});
  const PackageSet declared(site_, python_, request);
  if (!declared.resolved() || !build_.run.empty()) return declared.env();

  const Requirements dynamic = ask_backend("requirements", declared.env());
  if (dynamic.pending) return *dynamic.pending;
  if (dynamic.list.empty()) return declared.env();
  request.purpose = "backend";
  request.requirements.insert(request.requirements.end(), dynamic.list.begin(), dynamic.list.end());
  request.extends = &declared;
  return PackageSet(site_, python_, request).env();
}

WheelBuildPlan::Requirements WheelBuildPlan::dependencies(const std::vector<std::string>& extras) {
  if (project_.pending) return {.pending = project_.pending};
  const std::optional<std::vector<std::string>>& declared = project_.description.dependencies;
  if (!build_.run.empty() || (declared && extras.empty()))
    return {.list = declared.value_or(std::vector<std::string>{})};
  Requirements all = dependencies_asked_ahead_ ? Requirements{.list = *dependencies_asked_ahead_}
                                               : ask_backend("dependencies", plan_env());
  all.list = steps::with_extras(all.list, extras);
  return all;
}

bool WheelBuildPlan::should_ask_ahead() const {
  const recipe::Test test = site_.variant().test_for(variables_);
  return !test.run.empty() && test.options.when.holds(variables_) &&
         (!project_.description.dependencies || !test.extras.empty());
}

WheelBuildPlan::Requirements WheelBuildPlan::ask_backend(const std::string& verb, StepId env) {
  ScriptStep ask = step_in_source("ask-" + verb, "ask the backend for " + verb, env);
  call_backend(ask, verb);
  if (verb == "requirements" && should_ask_ahead())
    steps::ask_ahead(ask.spec, project_.description, config_settings(ask));
  // These belong to the build proper.
  ask.spec.rescue.clear();
  ask.spec.always.clear();
  ask.mark_small();
  ask.step.rerun = engine::Rerun::if_forced;
  const auto found = site_.builder().ask(ask.finish<steps::BackendQuery>(site_.builder().services()));
  if (!found.answer) return {.pending = found.query};
  if (found.answer->facts.contains(steps::BackendQuery::asked_ahead_fact))
    dependencies_asked_ahead_ = recipe::split_fact(*found.answer, steps::BackendQuery::ahead_fact);
  return {.list = recipe::split_fact(*found.answer, steps::BackendQuery::fact)};
}

ScriptStep WheelBuildPlan::step_in_source(const std::string& name, const std::string& title, StepId env) {
  Builder& builder = site_.builder();
  ScriptStep step = site_.building_step(builder.info(site_.target(&python_), name, title), &python_,
                                        tools_for_wheels(site_.variant(), project_));
  work_in_source(site_, step, project_.source);
  step.use_python_env(env);
  libraries_.mount_in(step);
  if (!project_.pending && builds_rust(site_.variant(), project_)) offer_crates(site_, project_, step);
  if (!build_.files.empty()) {
    step.mount("files", plan_files(builder, join_names({site_.variant().label, "files"}, " "), build_.files),
               steps::paths::files);
    step.spec.env["FILES"] = steps::paths::files;
  }
  const bool reads_any_name = contains(join(project_.description.build_requirements, " "), "vcs");
  offer_version(step, reads_any_name ? "" : project_.description.name, project_.version);
  if (!build_.before.empty())
    step.spec.script =
        fmt::format("{}\ncd {}\n", build_.before.expand(variables_), shell_quote(step.spec.cwd));
  // What `before` does is no uncommitted work, unless it stands for cibuildwheel's `before-build`, where it
  // would be.
  if (!build_.before.empty() && !step.prelude.empty() && !build_.options.env.contains("CIBUILDWHEEL"))
    step.spec.script += step.prelude + '\n';
  if (build_.ccache) step.spec.caches.emplace_back("ccache");
  step.apply(build_.options, variables_);
  if (step.step.on_error == engine::OnError::ignore) step.step.on_error = engine::OnError::ignore_and_skip;
  return step;
}

void WheelBuildPlan::call_backend(ScriptStep& step, const std::string& verb) const {
  steps::call_backend(step.spec, verb, project_.description, config_settings(step));
}

std::map<std::string, std::string> WheelBuildPlan::config_settings(const ScriptStep& step) const {
  std::map<std::string, std::string> settings = recipe::expand(build_.config_settings, variables_);
  // They take no variables, so they name the source by its usual path. With the .git of a folder above, it
  // lies deeper.
  for (auto& [name, value] : settings)
    value = replace_all(value, steps::paths::source, step.spec.env.at("SOURCE"));
  return settings;
}

}  // namespace ww::plan
