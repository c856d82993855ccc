#include "steps/python/wheel_build.h"

#include <fmt/core.h>
#include <algorithm>

#include "core/base/text.h"
#include "exec/planner/trees.h"
#include "exec/script/debugging.h"
#include "exec/script/left_libraries.h"
#include "formats/packaging/requirement.h"
#include "steps/python/backend.h"
#include "steps/python/carried_files.h"
#include "steps/python/sdist.h"
#include "steps/requirements/package_set.h"
#include "steps/rust/rust.h"
#include "steps/rust/toolchain.h"

namespace ww::python {

namespace {

constexpr const char* sdist_question = "sdist-requirements";

// As options of call_backend.py. A frontend calls these hooks in the build's own folder, and what they write
// there may belong in the wheel.
std::string hooks_before_the_wheel(const recipe::Build& build) {
  if (build.frontend == "pip")
    return build.isolated == false ? " --after=metadata" : " --after=requirements --after=metadata";
  return build.frontend == "uv" && build.isolated == false ? "" : " --after=requirements";
}

// setuptools' legacy backend is the usual one with more on its path.
std::string backend_of(const PythonProject& project) {
  return join_names({replace_all(project.backend, ":__legacy__", ""), join(project.backend_path, ", ")},
                    " in ");
}

// Wraps the script so far, which is `before`, in an environment of its own.
void set_before_apart_if_asked(script::ScriptStep& step, const WheelRequest& request) {
  const recipe::Build& build = request.build;
  if (!build.isolated) return;
  if (build.isolated == false || !step.spec.script.empty()) {
    step.use_outer_env(request.python.executable);
    step.spec.script += build.isolated == true ? "leave_outer_env\n" : "fall_back_on_requires\n";
  }
  if (build.isolated == true && build.frontend != "uv") step.spec.script += "unset PYTHONPATH\n";
}

}  // namespace

std::vector<std::string> WheelRequest::tools() const {
  std::vector<std::string> tools;
  if (builds_rust)
    tools.push_back(rust::toolchain_package(project.description.rust_channel, build, variables,
                                            factory.variant().repair));
  return tools;
}

StepId WheelBuildPlan::plan_build(std::optional<StepId> need) {
  planner::Planner& planner = request_.factory.planner();
  const PythonProject& description = request_.project.description;
  const auto refuse = [&](const std::string& message, const std::string& hint) {
    return planner.add({.info = request_.info("build", "build wheel"),
                        .operation = planner::failing_operation(message, hint)});
  };
  if (!request_.project.pending && !request_.python.is_admitted_by(description.requires_python)) {
    return refuse(fmt::format("the project requires Python {}, which rules out {}",
                              description.requires_python, request_.python.version()),
                  fmt::format("take {} out of `python`, or build another version of the project",
                              request_.python.version()));
  }
  if (!request_.project.pending && !description.has_build_files && request_.build.run.empty() &&
      request_.build.before.empty() &&
      (request_.factory.variant().prepare.run.empty() || !request_.owner.empty())) {
    const std::string& subdir = request_.project.source.subdir;
    return refuse(
        "the source has no pyproject.toml or setup.py " + (subdir.empty() ? "at its top" : "in " + subdir),
        "name the project's folder in `source.subdir`, or say how to build it in `build.run`");
  }

  script::ScriptStep build = step_in_source("build", "build wheel", plan_env());
  if (request_.factory.variant().cibuildwheel && !request_.build.before.empty())
    note_changes_of_before(build.spec);
  watch_build(build.spec);
  add_build(build);
  build.need_context.builds_wheel = true;
  build.spec.keeps_libraries = true;
  if (request_.repair.splits_debug) script::compile_for_debugging(build);
  build.run_first(fmt::format(R"(trap 'echo "${{LD_LIBRARY_PATH-}}" >{}/{} || true' EXIT)",
                              script::paths::out, script::library_path_file));
  if (need) build.step.after.push_back(*need);
  const recipe::Repair& repair = request_.repair;
  const BuildGuards guards{
      .subdir = join_names({request_.project.source.path_in_history, request_.project.source.subdir}, "/"),
      .allowed = repair.allow,
      .published_modules = request_.project.source.published_modules,
      .is_for_pypy = request_.python.is_pypy()};
  return planner.add(build.finish<WheelBuild>(planner, request_.python.tag(), guards));
}

StepId WheelBuildPlan::plan_sdist() {
  planner::Planner& planner = request_.factory.planner();
  script::ScriptStep step = step_in_source("sdist", "make sdist", plan_env(sdist_question), false);
  add_call(step, "sdist");
  step.step.info = planner.info("", join_names({request_.label, "sdist"}), "make sdist");
  // These belong to the build of a wheel.
  step.spec.rescue.clear();
  step.spec.always.clear();
  step.step.skip = false;
  return planner.add(step.finish<SdistBuild>(planner));
}

script::ScriptStep WheelBuildPlan::step_building_from(StepId sdist_files) {
  const std::string folder = script::paths::work + "/sdist";
  script::ScriptStep step = step_in_source("build-from-sdist", "build from the sdist", plan_env());
  step.mount_copy("sdist", sdist_files, folder);
  step.spec.script += fmt::format("export SOURCE={}; cd {}\n", folder,
                                  shell_quote(join_names({folder, request_.project.source.subdir}, "/")));
  add_build(step);
  step.spec.rescue.clear();
  step.spec.always.clear();
  return step;
}

StepId WheelBuildPlan::plan_env(const std::string& question) {
  if (request_.project.pending) return *request_.project.pending;
  return plan_env_for(request_.project.description, question, true);
}

// A frontend reads [build-system] only after the project's scripts have run. So if they edit it, this starts
// again.
StepId WheelBuildPlan::plan_env_for(const PythonProject& description, const std::string& question,
                                    bool is_as_read) {
  const bool is_isolated = request_.build.isolated != false || question == sdist_question;
  const bool uses_projects_own = is_isolated && (request_.build.run.empty() || description.has_build_files);
  const bool is_same = description.build_requirements == request_.project.description.build_requirements;
  requirements::PackageSet::Request request = requirements::request_for(
      join_names({request_.owner, is_same ? "build" : "edited build"}, " "), request_.build.requirements,
      request_.variables, uses_projects_own ? description.build_requirements : std::vector<std::string>{});
  const requirements::PackageSet declared(request_.factory, request_.python, request);
  if (!declared.resolved() || !is_isolated || (!request_.build.run.empty() && question != sdist_question))
    return declared.env();

  const Requirements dynamic = ask_backend(question, declared.env(), is_as_read);
  if (dynamic.pending) return *dynamic.pending;
  if (dynamic.edited && backend_of(*dynamic.edited) != backend_of(description)) {
    return request_.factory.planner().add(
        {.info = request_.info("check-backend", "check the backend"),
         .operation = planner::failing_operation(
             fmt::format("a script changed the build backend from {} to {}", backend_of(description),
                         backend_of(*dynamic.edited)),
             "pyproject.toml names it before any script runs, so change it in `source.patches`")});
  }
  if (dynamic.edited) return plan_env_for(*dynamic.edited, question, false);
  if (dynamic.list.empty()) return declared.env();
  request.purpose = join_names({request_.owner, question == sdist_question ? "sdist" : "backend"}, " ");
  request.requirements.insert(request.requirements.end(), dynamic.list.begin(), dynamic.list.end());
  request.extends = &declared;
  return requirements::PackageSet(request_.factory, request_.python, request).env();
}

WheelBuildPlan::Requirements WheelBuildPlan::dependencies(const std::vector<std::string>& extras) {
  if (request_.project.pending) return {.pending = request_.project.pending};
  const std::optional<std::vector<std::string>>& declared = request_.project.description.dependencies;
  if (!request_.build.run.empty() || (declared && extras.empty()))
    return {.list = declared.value_or(std::vector<std::string>{})};
  Requirements all = dependencies_asked_ahead_ ? Requirements{.list = *dependencies_asked_ahead_}
                                               : ask_backend("dependencies", plan_env());
  all.list = packaging::with_own_extras(request_.project.description.name, all.list, extras);
  return all;
}

bool WheelBuildPlan::should_ask_ahead() const {
  const recipe::Test& test = request_.test;
  return !test.run.empty() && test.options.when.holds(request_.variables) &&
         (!request_.project.description.dependencies || !test.extras.empty());
}

WheelBuildPlan::Requirements WheelBuildPlan::ask_backend(const std::string& verb, StepId env,
                                                         bool unless_edited) {
  script::ScriptStep ask =
      step_in_source("ask-" + verb, "ask the backend for " + verb, env, verb != sdist_question);
  const std::string option =
      unless_edited ? " --unless-edited=" + request_.project.description.pyproject_digest : "";
  add_call(ask, (verb == "requirements" && should_ask_ahead() ? ask_ahead : verb) + option);
  // These belong to the build proper.
  ask.spec.rescue.clear();
  ask.spec.always.clear();
  ask.mark_small();
  ask.step.rerun = engine::Rerun::if_forced;
  const auto found = request_.factory.planner().ask(ask.finish<BackendQuery>(request_.factory.planner()));
  if (!found.answer) return {.pending = found.query};
  if (found.answer->facts.contains(BackendQuery::asked_ahead_fact))
    dependencies_asked_ahead_ = lock::split_fact(*found.answer, BackendQuery::ahead_fact);
  if (found.answer->facts.contains(BackendQuery::edited_fact))
    return {.edited = PythonProject::from_entry(*found.answer)};
  return {.list = lock::split_fact(*found.answer, BackendQuery::fact)};
}

script::ScriptStep WheelBuildPlan::step_in_source(const std::string& name, const std::string& title,
                                                  StepId env, bool runs_before) {
  planner::Planner& planner = request_.factory.planner();
  script::ScriptStep step =
      request_.factory.building_step(request_.info(name, title), &request_.python, request_.tools());
  source::work_in_source(request_.factory, step, request_.project.source);
  step.use_python_env(env);
  request_.libraries.mount_in(step);
  if (!request_.project.pending && request_.builds_rust)
    rust::offer_crates(request_.factory, request_.owner, request_.project.source, step);
  if (!request_.build.files.empty()) {
    step.mount("files", source::plan_files(planner, request_.label, request_.build.files),
               script::paths::files);
    step.spec.env["FILES"] = script::paths::files;
  }
  const bool reads_any_name = contains(join(request_.project.description.build_requirements, " "), "vcs");
  source::offer_version(step, reads_any_name ? "" : request_.project.description.name,
                        request_.project.version);
  const bool is_for_wheel = runs_before;
  runs_before = runs_before && !request_.build.before.empty();
  if (runs_before)
    step.spec.script = fmt::format("{}\ncd {}\n", request_.build.before.expand(request_.variables),
                                   shell_quote(step.spec.cwd));
  // What `before` does is no uncommitted work, unless it stands for cibuildwheel's `before-build`, where it
  // would be.
  if (runs_before && !step.prelude.empty() && !request_.build.options.env.contains("CIBUILDWHEEL"))
    step.spec.script += step.prelude + '\n';
  if (is_for_wheel) set_before_apart_if_asked(step, request_);
  request_.factory.share_compilers(step, request_.owner, request_.builds_rust);
  step.apply(request_.build.options, request_.variables);
  if (step.step.on_error == engine::OnError::ignore) step.step.on_error = engine::OnError::ignore_and_skip;
  return step;
}

void WheelBuildPlan::add_build(script::ScriptStep& step) const {
  if (request_.build.run.empty()) {
    add_call(step, "build" + hooks_before_the_wheel(request_.build));
  } else {
    step.spec.script += request_.build.run.expand(request_.variables);
  }
}

void WheelBuildPlan::add_call(script::ScriptStep& step, const std::string& verb) const {
  call_backend(step.spec, verb, request_.project.description, config_settings());
}

ConfigSettings WheelBuildPlan::config_settings() const {
  ConfigSettings settings;
  for (const auto& [name, value] : request_.build.config_settings)
    settings.emplace(name, value.expand(request_.variables));
  return settings;
}

}  // namespace ww::python
