#include "steps/python/wheels.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/text.h"
#include "exec/script/debugging.h"
#include "exec/script/left_libraries.h"
#include "exec/script/step.h"
#include "formats/packaging/requirement.h"
#include "steps/image/conda/part.h"
#include "steps/python/backend.h"
#include "steps/python/embedded.h"
#include "steps/python/repair_step.h"
#include "steps/requirements/markers.h"
#include "steps/requirements/package_set.h"
#include "steps/source/source.h"

namespace ww::python {
namespace {

namespace paths = script::paths;

const std::string wheels_folder = paths::in + "/wheels";
const std::string host_python_folder = paths::work + "/host-python";

// What follows one Python's build.
class Finishing {
 public:
  Finishing(const WheelRequest& request, StepId built, const wheel::NightlyProjects& nightlies)
      : request_(request), built_(built), nightlies_(nightlies) {}

  StepId make_portable() {
    StepId wheel = built_;
    if (request_.build.nightly) wheel = stamp_nightly(wheel);
    const bool by_own_tool =
        !request_.repair.run.empty() && request_.repair.options.when.holds(request_.variables);
    return repair(by_own_tool ? run_own_repair(wheel) : wheel, !by_own_tool);
  }

  // Nothing if the recipe skips it.
  std::optional<StepId> test(StepId wheel, WheelBuildPlan& build) {
    const recipe::Test& test = request_.test;
    const engine::StepInfo test_info =
        request_.info("test", test.run.empty() ? "install wheel" : "test wheel");
    if (!test.options.when.holds(request_.variables)) {
      request_.factory.planner().add(script::skipped_step(test_info));
      return std::nullopt;
    }
    const StepId env = env_for_test(build);
    script::ScriptStep step = test.build_tools ? request_.factory.building_step(test_info, &request_.python)
                                               : request_.factory.bare_step(test_info, &request_.python);
    step.use_python_env(env, true);
    step.mount(wheels_input, wheel, wheels_folder);
    request_.libraries.mount_system_libraries_in(step);
    step.spec.env["PYTHONFAULTHANDLER"] = "1";
    step.need_context.is_test = step.step.info.is_test = true;
    step.step.info.emulated = step.spec.emulated;
    step.spec.script = test.run.expand(request_.variables);
    step.apply(test.options, request_.variables);
    if (!request_.repair.allow.contains("unloadable")) load_extensions(step);
    install_wheel(step);
    offer_source(step);
    if (test.run.empty()) {
      step.mark_small();
    } else {
      catch_crashes(step);
    }
    return add(step);
  }

 private:
  StepId add(script::ScriptStep& step) const {
    return request_.factory.planner().add(step.finish(request_.factory.planner()));
  }

  StepId env_for_test(WheelBuildPlan& build) const {
    const recipe::Test& test = request_.test;
    if (request_.project.pending && !test.run.empty()) return *request_.project.pending;
    requirements::PackageSet::Request packages =
        requirements::request_for("test", test.requirements, request_.variables);
    packages.files.are_for_test = true;
    std::vector<std::string> extras = test.extras;
    if (!packages.files.requirements.empty()) {
      requirements::FileContents& listed = packages.contents.emplace(
          requirements::read_requirement_files(request_.factory, request_.python, packages.files));
      if (listed.pending) return *listed.pending;
      if (const auto pending = take_own_extras(listed.requirements, extras)) return *pending;
    }
    if (request_.factory.variant().cibuildwheel) {
      if (const auto pending = take_own_extras(packages.requirements, extras)) return *pending;
    }
    auto needed = test.run.empty() ? WheelBuildPlan::Requirements{} : build.dependencies(extras);
    if (needed.pending) return *needed.pending;
    for (std::string& requirement : needed.list) {
      if (request_.build.nightly)
        requirement = wheel::follow_nightlies(requirement, request_.date, nightlies_);
    }
    packages.requirements.insert(packages.requirements.begin(), needed.list.begin(), needed.list.end());
    return requirements::PackageSet(request_.factory, request_.python, std::move(packages)).env();
  }

  // A requirement file often names the project itself, as in "-e .[test]". That is the wheel under test.
  // Returns the query that must be answered first, if there is one.
  std::optional<StepId> take_own_extras(std::vector<std::string>& requirements,
                                        std::vector<std::string>& extras) const {
    std::optional<StepId> pending;
    std::erase_if(requirements, [&](const std::string& requirement) {
      if (!is_own_project(requirement)) return false;
      const requirements::MarkerVerdict marker =
          requirements::judge_marker(request_.factory, request_.python, requirement);
      if (marker.pending) pending = marker.pending;
      if (marker.holds)
        std::ranges::copy(packaging::Requirement(requirement).extras, std::back_inserter(extras));
      return true;
    });
    return pending;
  }

  bool is_own_project(const std::string& requirement) const {
    const recipe::Recipe& recipe = request_.factory.planner().recipe();
    const auto direct = requirements::DirectRequirement::parse(requirement, recipe.folder);
    if (!direct) {
      const std::string& name = request_.project.description.name;
      return packaging::Requirement(requirement).project ==
             packaging::normalize_project_name(name.empty() ? recipe.name : name);
    }
    const auto is_project_below = [&](const fs::path& top, const fs::path& path) {
      return (top / request_.project.source.subdir / "").lexically_normal() ==
             (top / path / "").lexically_normal();
    };
    if (direct->in_source) return is_project_below("/", *direct->in_source);
    const auto* named = std::get_if<recipe::PathSource>(&direct->source.origin);
    const auto* own = std::get_if<recipe::PathSource>(&request_.factory.variant().source.value().origin);
    return named != nullptr && own != nullptr && is_project_below(own->path, named->path);
  }

  void install_wheel(script::ScriptStep& test) const {
    std::string command = fmt::format("export WHEEL=$(echo {}/*.whl); ", wheels_folder);
    std::string files = "$WHEEL";
    if (request_.repair.tag) {
      // pip goes by the file's name, and would refuse a tag that is newer than the image.
      command +=
          R"sh(mkdir /tmp/wheels; for w in $WHEEL; do n=${w##*/}; ln -s $w /tmp/wheels/${n%-*}-linux_$(uname -m).whl; done; )sh";
      files = "/tmp/wheels/*";
    }
    std::string python = R"("$PYTHON")";
    // pip takes seconds to start under emulation. The host's Python runs it, under the other's name and tags.
    if (const std::optional<StepId> twin = request_.factory.image().native_twin(request_.python)) {
      test.mount("host python", *twin, host_python_folder);
      python =
          fmt::format(R"(PYTHONHOME={0} _PYTHON_HOST_PLATFORM=linux-{1} exec -a "$PYTHON" {0}/bin/python3)",
                      host_python_folder, request_.factory.image().platform().architecture);
    }
    // `-m pip`, less the third of its time that goes on collecting garbage and freeing modules.
    const char* pip = request_.python.is_pypy()
                          ? "-m pip"
                          : "-c 'import gc, os, runpy, sys; gc.disable(); sys.exit = os._exit; "
                            R"(runpy.run_module("pip", run_name="__main__", alter_sys=True)')";
    // Forced, because a test requirement may have brought in the index's wheel of this very version.
    test.run_first(
        fmt::format("{}({} {} --isolated --disable-pip-version-check install -q --no-index --no-deps "
                    "--no-compile --force-reinstall {})",
                    command, python, pip, files));
  }

  static void load_extensions(script::ScriptStep& test) {
    test.spec.helper_files["load_extensions.py"] = embedded_files().at("load_extensions.py");
    test.run_first(fmt::format("\"$PYTHON\" -B {}/load_extensions.py {}", paths::helpers, wheels_folder));
  }

  StepId stamp_nightly(StepId wheel) {
    return request_.factory.planner().add({.info = request_.info("stamp", "set nightly version"),
                                           .operation = stamp_operation(request_.date, nightlies_),
                                           .inputs = {{wheels_input, wheel}},
                                           .stamped_date = request_.date});
  }

  StepId run_own_repair(StepId wheel) {
    const recipe::Repair& repair = request_.repair;
    script::ScriptStep step =
        request_.factory.building_step(request_.info("repair-tool", "run the repair tool"), &request_.python);
    source::work_in_source(request_.factory, step, request_.project.source);
    step.use_python_env(
        requirements::PackageSet(request_.factory, request_.python,
                                 requirements::request_for("repair", repair.requirements, request_.variables))
            .env());
    step.mount(wheels_input, wheel, wheels_folder);
    request_.libraries.mount_in(step);
    step.mount(build_input, built_, paths::in + "/build");
    step.spec.script = fmt::format("for WHEEL in {}/*.whl; do export WHEEL; {}\ndone\n", wheels_folder,
                                   repair.run.expand(request_.variables));
    step.run_first(fmt::format(
        R"(for f in {0}/build/{1}/*; do [ ! -d "$f" ] || cp -Rn "$f/." "/${{f##*/}}" || true; done; export LD_LIBRARY_PATH=$(<{0}/build/{2}))",
        paths::in, script::left_folder, script::library_path_file));
    step.apply(repair.options, request_.variables);
    if (step.step.on_error == engine::OnError::ignore) step.step.on_error = engine::OnError::ignore_and_skip;
    return request_.factory.planner().add(
        step.finish<WheelBuild>(request_.factory.planner(), request_.python.tag()));
  }

  StepId repair(StepId wheel, bool bundle) {
    const recipe::Repair& repair = request_.repair;
    RepairSpec spec{
        .options = {.policy = repair.tag ? repair.tag->text : request_.factory.image().platform().level(),
                    .only_policy_tag = repair.tag.has_value(),
                    .architecture = request_.factory.image().platform().architecture,
                    .python = request_.python.tag(),
                    .exclude = repair.exclude,
                    .strip = repair.strip || repair.splits_debug,
                    .bundle = bundle,
                    .allow_isa_extensions = repair.allow.contains("native-cpu"),
                    .allow_executable_stack = repair.allow.contains("executable-stack"),
                    .allow = repair.allow,
                    .sandbox_folders = {paths::prefix, image::paths::toolchain, image::paths::tools},
                    .file_time = store::fixed_time},
        .max_size = request_.build.max_size,
        .expected_version = request_.project.version,
        .splits_debug = repair.splits_debug};
    engine::Step step{.info = request_.info("repair", bundle ? "repair wheel" : "audit wheel"),
                      .inputs = {{wheels_input, wheel}, {build_input, built_}}};
    spec.options.is_delivered = request_.owner.empty();
    step.inputs[original_source_input] = request_.project.unprepared.value_or(request_.project.source.tree);
    spec.libraries = request_.libraries.offer_to(step);
    spec.options.libraries.library_path = {paths::prefix + "/lib", paths::prefix + "/lib64"};

    const script::Runtime& runtime = request_.factory.build_runtime(nullptr, request_.tools());
    std::vector<script::Layer> layers = runtime.layers;
    layers.push_back({.name = script::root_input, .step = runtime.root, .target = "/"});
    for (const script::Layer& layer : layers) {
      // What the build needed of a copy is in its own output.
      if (layer.writable || layer.name == image::bytecode_layer) continue;
      step.inputs[layer.name] = layer.step;
      spec.libraries.push_back({.input = layer.name,
                                .mounted_at = layer.target,
                                .provenance = wheel::LibraryOrigin{.name = request_.factory.image().name()}});
    }
    if (const std::optional<StepId> notes = request_.factory.image().package_notes(runtime.root)) {
      step.inputs["package notes"] = *notes;
      spec.libraries.push_back({.input = "package notes", .mounted_at = "/"});
    }
    step.inputs[gcc_licence_input] = request_.factory.image().host_python(request_.python);
    if (const catalog::Catalog* catalog = request_.factory.planner().services().catalog)
      spec.options.path_rules = catalog->bundling().path_rules;
    for (const std::string& folder : runtime.library_path)
      spec.options.libraries.library_path.emplace_back(folder);
    step.operation = repair_operation(std::move(spec));
    return request_.factory.planner().add(std::move(step));
  }

  // A test that never mentions it stays cached when an edit leaves the wheel as it was.
  void offer_source(script::ScriptStep& step) const {
    std::string text = step.spec.script + step.spec.rescue + step.spec.always;
    for (const auto& [name, value] : step.spec.recipe_env) text += value;
    const bool is_copied = request_.factory.variant().cibuildwheel;
    if (!contains(text, "SOURCE") && !(is_copied && contains(text, paths::project))) return;
    step.mount(script::source_input, request_.project.source.tree,
               is_copied ? paths::project : paths::pristine_source);
    step.spec.mounts.back().writable = is_copied;
    step.spec.env["SOURCE"] = step.spec.mounts.back().target;
  }

  void catch_crashes(script::ScriptStep& test) {
    const script::Runtime with_compiler = request_.factory.image().for_building(nullptr, {}, {});
    script::ScriptStep compile(request_.factory.shared_info("crash-handler", "compile the crash handler"),
                               with_compiler, request_.factory.image().machine());
    script::build_crash_handler(compile.spec);
    // It is as much a part of the image as the compiler is.
    compile.step.rerun = engine::Rerun::never;
    test.step.inputs[script::crash_handler_input] = add(compile);
    if (!request_.repair.splits_debug)
      return script::use_crash_handler(test.spec, wheels_folder, std::nullopt);
    // For addr2line. It is not on PATH, and the loader does not search it.
    for (const script::Layer& layer : with_compiler.layers) {
      if (!test.step.inputs.contains(layer.name)) test.mount(layer.name, layer.step, layer.target);
    }
    script::use_crash_handler(test.spec, wheels_folder, image::paths::toolchain + "/bin");
  }

  const WheelRequest& request_;
  StepId built_;
  const wheel::NightlyProjects& nightlies_;
};

}  // namespace

WheelPlan::WheelPlan(WheelRequest request, const EarlierWheels& earlier, wheel::NightlyProjects nightlies)
    : request_(std::move(request)),
      nightlies_(std::move(nightlies)),
      build_(request_),
      wheel_{.target = request_.factory.target(&request_.python), .python = request_.python} {
  wheel_.built = build_.plan_build(
      earlier.are_worth_waiting_for ? std::optional(plan_need_for_build(request_, earlier)) : std::nullopt);
  wheel_.repaired = Finishing(request_, wheel_.built, nightlies_).make_portable();
  wheel_.portable =
      earlier.steps.empty() ? wheel_.repaired : plan_choice(request_, earlier, wheel_.repaired, wheel_.built);
}

const PlannedWheel& WheelPlan::without_test() {
  request_.factory.planner().add(script::skipped_step(request_.info("test", "test wheel")));
  return wheel_;
}

const PlannedWheel& WheelPlan::with_test() {
  wheel_.test = Finishing(request_, wheel_.built, nightlies_).test(wheel_.portable, build_);
  return wheel_;
}

}  // namespace ww::python
