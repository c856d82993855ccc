#include "steps/python/wheel_build.h"

#include <fmt/core.h>

#include "core/base/text.h"
#include "exec/planner/trees.h"
#include "exec/script/debugging.h"
#include "formats/packaging/requirement.h"
#include "steps/builder/script_steps.h"
#include "steps/python/build_watch.h"
#include "steps/python/sdist.h"
#include "steps/requirements/package_set.h"
#include "steps/rust/crates.h"
#include "steps/rust/toolchain.h"

namespace ww::python {

namespace {

constexpr const char* sdist_question = "sdist-requirements";

// Names hooks, as options of call_backend.py. A frontend calls these hooks in the build's own folder, and
// what they write there may belong in the wheel.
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

engine::StepInfo WheelBuildPlan::info(const std::string& name, const std::string& title) const {
  const std::string& owner = request_.owner;
  return builder().info(request_.python, join_names({owner, name}),
                        owner.empty() ? title : title + " of " + owner);
}

std::vector<std::string> WheelBuildPlan::tools() const {
  if (!request_.builds_rust) return {};
  return {rust::toolchain_package(request_.project.description.rust_channel, request_.build,
                                  request_.variables, builder().variant.repair)};
}

StepId WheelBuildPlan::plan_build(std::optional<StepId> need) {
  planner::Planner& planner = builder().planner;
  const PythonProject& description = request_.project.description;
  const auto refuse = [&](const std::string& message, const std::string& hint) {
    return planner.add(
        {.info = info("build", "build wheel"), .operation = planner::failing_operation(message, hint)});
  };
  if (!request_.project.pending && !request_.python.is_admitted_by(description.requires_python)) {
    return refuse(fmt::format("the project requires Python {}, which rules out {}",
                              description.requires_python, request_.python.version()),
                  fmt::format("take {} out of `python`, or build another version of the project",
                              request_.python.version()));
  }
  if (!request_.project.pending && !description.has_build_files && request_.build.run.empty() &&
      request_.build.before.empty() && !request_.project.unprepared) {
    const std::string& subdir = request_.project.source.subdir;
    return refuse(
        "the source has no pyproject.toml or setup.py " + (subdir.empty() ? "at its top" : "in " + subdir),
        "name the project's folder in `source.subdir`, or say how to build it in `build.run`");
  }

  script::ScriptStep build = step_in_source("build", "build wheel", plan_env());
  if (builder().variant.shares_wheels && !request_.build.before.empty()) note_changes_of_before(build.spec);
  watch_build(build.spec);
  add_build(build);
  build.need_context.builds_wheel = true;
  build.spec.keeps_libraries = true;
  if (request_.repair.splits_debug) script::compile_for_debugging(build);
  if (need) build.step.after.push_back(*need);
  const recipe::Repair& repair = request_.repair;
  const BuildGuards guards{
      .subdir = join_names({request_.project.source.path_in_history, request_.project.source.subdir}, "/"),
      .allowed = repair.allow,
      .published_modules = request_.project.source.published_modules,
      .is_for_cpython = request_.python.is_cpython(),
      .expects_extensions = request_.build.expects_extensions};
  return builder().add<WheelBuild>(build, request_.python.tag(), guards);
}

StepId WheelBuildPlan::plan_sdist() {
  planner::Planner& planner = builder().planner;
  script::ScriptStep step = step_in_source("sdist", "make sdist", plan_env(sdist_question), false);
  add_call(step, "sdist");
  step.step.info = planner.info("", join_names({builder().variant.label, "sdist"}), "make sdist");
  // The recipe's `when` is for the build of a wheel.
  step.step.skip = false;
  return builder().add<SdistBuild>(step);
}

script::ScriptStep WheelBuildPlan::step_building_from(StepId sdist_files) {
  const std::string folder = script::paths::work + "/sdist";
  script::ScriptStep step = step_in_source("build-from-sdist", "build from the sdist", plan_env());
  step.mount_copy("sdist", sdist_files, folder);
  step.spec.script += fmt::format("export SOURCE={}; cd {}\n", folder,
                                  shell_quote(join_names({folder, request_.project.source.subdir}, "/")));
  add_build(step);
  return step;
}

StepId WheelBuildPlan::plan_env(const std::string& question) {
  return planner::step_or_placeholder([&] {
    request_.project.await_description();
    return plan_env_for(request_.project.description, question, true);
  });
}

// A frontend reads [build-system] only after the project's scripts have run. So if they edit it, this starts
// again.
StepId WheelBuildPlan::plan_env_for(const PythonProject& description, const std::string& question,
                                    bool is_as_read) {
  const bool is_isolated = request_.build.isolated != false || question == sdist_question;
  const bool uses_projects_own = is_isolated && (request_.build.run.empty() || description.has_build_files);
  const bool is_same = description.build_requirements == request_.project.description.build_requirements;
  requirements::PackageRequest request = requirements::request_for(
      join_names({request_.owner, is_same ? "build" : "edited build"}, " "), request_.build.requirements,
      request_.variables, uses_projects_own ? description.build_requirements : std::vector<std::string>{});
  request.is_for_build = true;
  const requirements::InstallTarget target = system_.install_target(request_.python);
  const requirements::PackageSet declared(target, request);
  if (!is_isolated || (!request_.build.run.empty() && question != sdist_question)) return declared.env();

  const lock::Entry answer = ask_backend(question, declared.env(), is_as_read);
  if (answer.facts.contains(BackendQuery::edited_fact)) {
    const PythonProject edited = PythonProject::from_entry(answer);
    if (backend_of(edited) == backend_of(description)) return plan_env_for(edited, question, false);
    return builder().planner.add(
        {.info = info("check-backend", "check the backend"),
         .operation = planner::failing_operation(
             fmt::format("a script changed the build backend from {} to {}", backend_of(description),
                         backend_of(edited)),
             "pyproject.toml names it before any script runs, so change it in `source.patches`")});
  }
  const std::vector<std::string> more = lock::split_fact(answer, BackendQuery::fact);
  if (more.empty()) return declared.env();
  request.purpose = join_names({request_.owner, question == sdist_question ? "sdist" : "backend"}, " ");
  append(request.requirements, more);
  request.preferred = declared.files();
  return requirements::plan_env(target, request);
}

std::vector<std::string> WheelBuildPlan::dependencies(const std::vector<std::string>& extras) {
  const PythonProject& description = request_.project.description;
  if (!request_.build.run.empty() || (description.dependencies && extras.empty()))
    return description.dependencies.value_or(std::vector<std::string>{});
  const std::vector<std::string> all =
      dependencies_asked_ahead_
          ? *dependencies_asked_ahead_
          : lock::split_fact(ask_backend("dependencies", plan_env()), BackendQuery::fact);
  return packaging::with_own_extras(description.name, all, extras);
}

packaging::Metadata WheelBuildPlan::metadata() {
  request_.project.await_description();
  const std::vector<std::string> lines =
      lock::split_fact(ask_backend("metadata", plan_env()), BackendQuery::fact);
  return {.name = packaging::normalize_project_name(lines.at(0)),
          .version = lines.at(1),
          .requires_dist = {lines.begin() + 2, lines.end()}};
}

bool WheelBuildPlan::should_ask_ahead() const {
  const recipe::Test& test = request_.test;
  return !test.run.empty() && test.options.when.holds(request_.variables) &&
         (!request_.project.description.dependencies || !test.extras.empty());
}

lock::Entry WheelBuildPlan::ask_backend(const std::string& verb, StepId env, bool unless_edited) {
  script::ScriptStep ask =
      step_in_source("ask-" + verb, "ask the backend for " + verb, env, verb != sdist_question);
  const std::string option =
      unless_edited ? " --unless-edited=" + request_.project.description.pyproject_digest : "";
  add_call(ask, (verb == "requirements" && should_ask_ahead() ? ask_ahead : verb) + option);
  ask.mark_small();
  ask.step.rerun = engine::Rerun::if_forced;
  lock::Entry answer = builder().planner.ask(ask.finish<BackendQuery>(builder().planner, builder().services));
  if (answer.facts.contains(BackendQuery::asked_ahead_fact))
    dependencies_asked_ahead_ = lock::split_fact(answer, BackendQuery::ahead_fact);
  return answer;
}

script::ScriptStep WheelBuildPlan::step_in_source(const std::string& name, const std::string& title,
                                                  StepId env, bool runs_before) {
  planner::Planner& planner = builder().planner;
  script::ScriptStep step = builder::building_step(builder(), info(name, title), &request_.python, tools());
  source::work_in_source(builder(), step, request_.project.source);
  step.use_python_env(env);
  system_.libraries.mount_in(step);
  if (!request_.project.pending && request_.builds_rust)
    rust::offer_crates(builder(), request_.owner, request_.project.source, step);
  if (!request_.build.files.empty()) {
    step.mount("files", source::plan_files(planner, builder().variant.label, request_.build.files),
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
  // Running the prelude again has git take what `before` did as committed.
  if (runs_before && !step.prelude.empty() && !request_.build.edits_are_uncommitted)
    step.spec.script += step.prelude + '\n';
  if (is_for_wheel) set_before_apart_if_asked(step, request_);
  builder::share_compilers(builder(), step, request_.owner, request_.builds_rust);
  step.apply(request_.build.options, request_.variables);
  // The recipe's `rescue` and `always` are for the build of the wheel itself.
  if (name != "build") step.spec.rescue = step.spec.always = "";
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
  ConfigSettings settings;
  for (const auto& [name, value] : request_.build.config_settings)
    settings.emplace(name, value.expand(request_.variables));
  call_backend(step.spec, verb, request_.project.description, settings);
}

}  // namespace ww::python
