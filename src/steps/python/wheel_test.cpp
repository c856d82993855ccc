// Plans the step that installs a repaired wheel and runs the recipe's test on it.
#include <fmt/core.h>

#include "core/base/text.h"
#include "exec/script/debugging.h"
#include "formats/packaging/requirement.h"
#include "steps/builder/script_steps.h"
#include "steps/image/conda/part.h"
#include "steps/python/embedded.h"
#include "steps/python/repair_step.h"
#include "steps/python/wheels.h"
#include "steps/requirements/index.h"
#include "steps/requirements/package_set.h"
#include "steps/source/source.h"

namespace ww::python {
namespace {

namespace paths = script::paths;

bool is_own_project(const WheelBuildPlan& build, const std::string& requirement) {
  const WheelRequest& request = build.request();
  const builder::Builder& builder = build.builder();
  const recipe::Recipe& recipe = builder.planner.recipe();
  const auto direct = requirements::DirectRequirement::parse(requirement, recipe.folder);
  if (!direct) {
    const std::string& name = request.project.description.name;
    return packaging::Requirement(requirement).project ==
           packaging::normalize_project_name(name.empty() ? recipe.name : name);
  }
  const auto is_project_below = [&](const fs::path& top, const fs::path& path) {
    return (top / request.project.source.subdir / "").lexically_normal() ==
           (top / path / "").lexically_normal();
  };
  if (direct->in_source) return is_project_below("/", *direct->in_source);
  const auto* named = std::get_if<recipe::PathSource>(&direct->source.origin);
  const auto* own = std::get_if<recipe::PathSource>(&builder.variant.source.value().origin);
  return named != nullptr && own != nullptr && is_project_below(own->path, named->path);
}

// A requirement file often names the project itself, as in "-e .[test]". That means the wheel under test, so
// only its extras are kept.
void take_own_extras(const WheelBuildPlan& build, std::vector<std::string>& requirements,
                     std::vector<std::string>& extras) {
  const requirements::InstallTarget target = build.system().install_target(build.request().python);
  std::erase_if(requirements, [&](const std::string& requirement) {
    if (!is_own_project(build, requirement)) return false;
    if (requirements::marker_holds(target, requirement))
      append(extras, packaging::Requirement(requirement).extras);
    return true;
  });
}

StepId plan_test_env(WheelBuildPlan& build) {
  const WheelRequest& request = build.request();
  const recipe::Test& test = request.test;
  const requirements::InstallTarget target = build.system().install_target(request.python);
  if (test.run.empty()) return requirements::plan_env(target, {.purpose = "test"});
  request.project.await_description();
  requirements::PackageRequest packages =
      requirements::request_for("test", test.requirements, request.variables);
  packages.files.are_for_test = true;
  std::vector<std::string> extras = test.extras;
  if (!packages.files.requirements.empty()) {
    packages.contents = requirements::read_requirement_files(target, packages.files);
    take_own_extras(build, packages.contents->requirements, extras);
  }
  if (test.may_require_itself) take_own_extras(build, packages.requirements, extras);
  std::vector<std::string> needed = build.dependencies(extras);
  for (std::string& requirement : needed) {
    if (request.build.nightly)
      requirement = wheel::follow_nightlies(requirement, request.date, request.nightlies);
  }
  packages.requirements.insert(packages.requirements.begin(), needed.begin(), needed.end());
  return requirements::plan_env(target, std::move(packages));
}

void install_wheel(const WheelBuildPlan& build, script::ScriptStep& test) {
  const WheelRequest& request = build.request();
  image::ImagePlan& image = build.builder().image;
  const std::optional<StepId> twin = image.native_twin(request.python);
  if (twin) test.mount("host python", *twin, paths::work + "/host-python");
  test.spec.helper_files["install_for_test.sh"] = embedded_files().at("install_for_test.sh");
  test.run_first(fmt::format("source {}/install_for_test.sh {} {} {}", paths::helpers,
                             request.repair.tag ? "any-tag" : "image-tag", request.python.implementation,
                             twin ? image.platform().architecture : ""));
}

void load_extensions(script::ScriptStep& test) {
  test.spec.helper_files["load_extensions.py"] = embedded_files().at("load_extensions.py");
  test.run_first(fmt::format("\"$PYTHON\" -B {}/load_extensions.py {}", paths::helpers, wheels_folder));
}

// Only a test that mentions the source gets it. Any other stays cached when an edit leaves the wheel as it
// was.
void offer_source(const WheelBuildPlan& build, script::ScriptStep& step) {
  const WheelRequest& request = build.request();
  std::string text = step.spec.script + step.spec.rescue + step.spec.always;
  for (const auto& [name, value] : step.spec.recipe_env) text += value;
  const bool is_copied = request.test.copies_source;
  if (!contains(text, "SOURCE") && !(is_copied && contains(text, paths::project))) return;
  if (is_copied) {
    // With its .git, since tox and its kin build the project again and ask git for the version.
    const std::string start = step.spec.cwd;
    source::work_in_source(build.builder(), step, request.project.source);
    step.spec.cwd = start;
  } else {
    step.mount(script::source_input, request.project.source.tree, paths::pristine_source);
    step.spec.env["SOURCE"] = paths::pristine_source;
  }
}

void catch_crashes(const WheelBuildPlan& build, script::ScriptStep& test) {
  const WheelRequest& request = build.request();
  const builder::Builder& builder = build.builder();
  const script::Runtime with_compiler = builder.image.for_building(nullptr, {}, {});
  script::ScriptStep compile(builder.shared_info("crash-handler", "compile the crash handler"), with_compiler,
                             builder.image.machine());
  script::build_crash_handler(compile.spec);
  // The handler is as much a part of the image as the compiler is.
  compile.step.rerun = engine::Rerun::never;
  test.step.inputs[script::crash_handler_input] = builder.add(compile);
  if (!request.repair.splits_debug) return script::use_crash_handler(test.spec, wheels_folder, std::nullopt);
  // The toolchain is mounted for addr2line alone. It is not on PATH, and the loader does not search it.
  for (const script::Layer& layer : with_compiler.layers) {
    if (!test.step.inputs.contains(layer.name)) test.mount(layer.name, layer.step, layer.target);
  }
  script::use_crash_handler(test.spec, wheels_folder, image::paths::toolchain + "/bin");
}

}  // namespace

std::optional<StepId> plan_test(WheelBuildPlan& build, StepId wheel) {
  const WheelRequest& request = build.request();
  const builder::Builder& builder = build.builder();
  const recipe::Test& test = request.test;
  const engine::StepInfo test_info = build.info("test", test.run.empty() ? "install wheel" : "test wheel");
  if (!test.options.when.holds(request.variables)) {
    builder.planner.add(script::skipped_step(test_info));
    return std::nullopt;
  }
  const StepId env = planner::step_or_placeholder([&] { return plan_test_env(build); });
  script::ScriptStep step = test.build_tools ? builder::building_step(builder, test_info, &request.python)
                                             : builder::bare_step(builder, test_info, &request.python);
  step.use_python_env(env, true);
  step.mount(wheels_input, wheel, wheels_folder);
  build.system().libraries.mount_system_libraries_in(step);
  step.spec.env["PYTHONFAULTHANDLER"] = "1";
  step.need_context.is_test = step.step.info.is_test = true;
  step.step.info.emulated = step.spec.emulated;
  step.spec.script = test.run.expand(request.variables);
  step.apply(test.options, request.variables);
  if (!request.repair.allow.contains("unloadable")) load_extensions(step);
  install_wheel(build, step);
  offer_source(build, step);
  if (test.run.empty()) {
    step.mark_small();
  } else {
    catch_crashes(build, step);
  }
  return builder.add(step);
}

}  // namespace ww::python
