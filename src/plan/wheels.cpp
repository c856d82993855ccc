#include "plan/wheels.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "image/part.h"
#include "plan/python_packages.h"
#include "plan/sources.h"
#include "plan/wheel_build.h"
#include "steps/backend.h"
#include "steps/crash_stack.h"
#include "steps/trees.h"

namespace ww::plan {
namespace {

namespace paths = steps::paths;

const std::string& wheels_folder() {
  static const std::string folder = paths::in + "/wheels";
  return folder;
}

// What follows one Python's build.
class Finishing {
 public:
  Finishing(Site& site, const Project& project, const Libraries& libraries, const PythonInfo& python)
      : site_(site),
        project_(project),
        libraries_(libraries),
        python_(python),
        variables_(site.variables(&python, project.source.commit)) {}

  StepId make_portable(StepId wheel) {
    const recipe::Variant& variant = site_.variant();
    if (variant.build.nightly) wheel = stamp_nightly(wheel);
    const bool by_own_tool = !variant.repair.run.empty() && variant.repair.options.when.holds(variables_);
    return repair(by_own_tool ? run_own_repair(wheel) : wheel, !by_own_tool);
  }

  // Nothing if the recipe skips it.
  std::optional<StepId> test(StepId wheel, WheelBuildPlan& build) {
    const recipe::Test test = site_.variant().test_for(variables_);
    const engine::StepInfo test_info = info("test", test.run.empty() ? "install wheel" : "test wheel");
    if (!test.options.when.holds(variables_)) {
      site_.builder().add(skipped_step(test_info));
      return std::nullopt;
    }
    const auto needed = test.run.empty() ? WheelBuildPlan::Requirements{} : build.dependencies(test.extras);
    ScriptStep step =
        test.build_tools ? site_.building_step(test_info, &python_) : site_.bare_step(test_info, &python_);
    step.use_python_env(needed.pending ? *needed.pending : env_for("test", test.requirements, needed.list),
                        true);
    step.mount(steps::wheels_input, wheel, wheels_folder());
    step.spec.env["PYTHONFAULTHANDLER"] = "1";
    step.spec.script = test.run.expand(variables_);
    step.apply(test.options, variables_);
    if (!site_.variant().repair.allow.contains("unloadable")) load_extensions(step);
    step.run_first(install_command());
    offer_source(step);
    if (test.run.empty()) {
      step.mark_small();
    } else {
      catch_crashes(step);
    }
    return add(step);
  }

 private:
  engine::StepInfo info(const std::string& name, const std::string& title) const {
    return site_.builder().info(site_.target(&python_), name, title);
  }

  StepId add(ScriptStep& step) const { return site_.builder().add(step.finish(site_.builder().services())); }

  StepId env_for(const std::string& purpose, const recipe::Requirements& requirements,
                 std::vector<std::string> more = {}) const {
    return PackageSet(site_, python_, request_for(purpose, requirements, variables_, std::move(more))).env();
  }

  std::string install_command() const {
    std::string command = fmt::format("export WHEEL=$(echo {}/*.whl); ", wheels_folder());
    std::string files = "$WHEEL";
    if (site_.variant().repair.tag) {
      // pip goes by the file's name, and would refuse a tag that is newer than the image.
      command +=
          R"sh(mkdir /tmp/wheels; for w in $WHEEL; do n=${w##*/}; ln -s $w /tmp/wheels/${n%-*}-linux_$(uname -m).whl; done; )sh";
      files = "/tmp/wheels/*";
    }
    // `python -m pip`, less the fifth of its time that goes on collecting garbage.
    command += R"sh("$PYTHON" -c 'import atexit, gc, runpy; gc.disable(); atexit.register(gc.freeze); )sh"
               R"sh(runpy.run_module("pip", run_name="__main__", alter_sys=True)')sh";
    // Forced, because a test requirement may have brought in the index's wheel of this very version.
    return command + " install -q --no-index --no-deps --no-compile --force-reinstall " + files;
  }

  static void load_extensions(ScriptStep& test) {
    test.spec.helper_files.insert(steps::helper_file("load_extensions.py"));
    test.run_first(fmt::format("\"$PYTHON\" -B {}/load_extensions.py {}", paths::helpers, wheels_folder()));
  }

  StepId stamp_nightly(StepId wheel) {
    ScriptStep step = site_.bare_step(info("stamp", "set nightly version"), &python_);
    step.mount(steps::wheels_input, wheel, wheels_folder());
    step.spec.helper_files.insert(steps::helper_file("stamp_nightly.py"));
    step.spec.script = fmt::format("\"$PYTHON\" {}/stamp_nightly.py {} {} \"$OUT\"\n", paths::helpers,
                                   wheels_folder(), site_.scope().recipe.date);
    return add(step);
  }

  StepId run_own_repair(StepId wheel) {
    const recipe::Repair& repair = site_.variant().repair;
    ScriptStep step = site_.building_step(info("repair-tool", "run the repair tool"), &python_);
    work_in_source(site_, step, project_.source);
    step.use_python_env(env_for("repair", repair.requirements));
    step.mount(steps::wheels_input, wheel, wheels_folder());
    libraries_.mount_in(step);
    step.spec.script = fmt::format("for WHEEL in {}/*.whl; do export WHEEL; {}\ndone\n", wheels_folder(),
                                   repair.run.expand(variables_));
    step.apply(repair.options, variables_);
    if (step.step.on_error == engine::OnError::ignore) step.step.on_error = engine::OnError::ignore_and_skip;
    return site_.builder().add(step.finish<steps::WheelBuild>(site_.builder().services(), python_.target));
  }

  StepId repair(StepId wheel, bool bundle) {
    const recipe::Repair& repair = site_.variant().repair;
    steps::RepairSpec spec{
        .options = {.policy = repair.tag ? repair.tag->text : site_.image().policy(),
                    .only_policy_tag = repair.tag.has_value(),
                    .architecture = site_.image().architecture(),
                    .python = python_.target,
                    .exclude = repair.exclude,
                    .strip = repair.strip,
                    .bundle = bundle,
                    .allow_isa_extensions = repair.allow_isa_extensions,
                    .allow_executable_stack = repair.allow_executable_stack,
                    .allow = repair.allow,
                    .sandbox_folders = {paths::prefix, image::paths::toolchain, image::paths::tools},
                    .file_time = store::fixed_time},
        .max_size = site_.variant().build.max_size,
        .expected_version = project_.version};
    engine::Step step{.info = info("repair", bundle ? "repair wheel" : "audit wheel"),
                      .inputs = {{steps::wheels_input, wheel}}};
    libraries_.offer_to(step, spec);

    const Runtime& runtime = site_.build_runtime(nullptr, tools_for_wheels(site_.variant(), project_));
    std::vector<Layer> layers = runtime.layers;
    layers.push_back({.name = steps::root_input, .step = runtime.root, .target = "/"});
    for (const Layer& layer : layers) {
      step.inputs[layer.name] = layer.step;
      spec.libraries.push_back({.input = layer.name,
                                .mounted_at = layer.target,
                                .provenance = wheel::Provenance{.name = site_.image().name()}});
    }
    for (const std::string& folder : runtime.library_path)
      spec.options.libraries.library_path.emplace_back(folder);
    step.operation = steps::repair_operation(std::move(spec));
    return site_.builder().add(std::move(step));
  }

  // A test that never mentions it stays cached when an edit leaves the wheel as it was.
  void offer_source(ScriptStep& step) const {
    std::string text = step.spec.script + step.spec.rescue + step.spec.always;
    for (const auto& [name, value] : step.spec.recipe_env) text += value;
    if (!contains(text, "SOURCE")) return;
    step.mount("source", project_.source.tree, paths::pristine_source);
    step.spec.env["SOURCE"] = paths::pristine_source;
  }

  void catch_crashes(ScriptStep& test) {
    ScriptStep compile(site_.shared_info("crash-handler", "compile the crash handler"),
                       site_.image().for_building(nullptr, {}), site_.image().architecture(), nullptr);
    steps::build_crash_handler(compile.spec);
    // It is as much a part of the image as the compiler is.
    compile.step.rerun = engine::Rerun::never;
    test.step.inputs[steps::crash_handler_input] = add(compile);
    steps::use_crash_handler(test.spec);
  }

  Site& site_;
  const Project& project_;
  const Libraries& libraries_;
  const PythonInfo& python_;
  recipe::Variables variables_;
};

bool may_share_one_wheel(const Site& site, const Project& project) {
  const recipe::Build& build = site.variant().build;
  const PythonInfo any{.version = "0", .target = "0"};
  const recipe::Variables variables = site.variables(&any, project.source.commit);
  std::string settings = build.run.expand(variables);
  for (const auto* table : {&build.options.env, &build.config_settings}) {
    for (const auto& [name, value] : recipe::expand(*table, variables)) settings.append(name).append(value);
  }
  return build.abi3 || steps::mentions_limited_api(settings) ||
         (build.run.empty() && project.description.may_serve_many_pythons);
}

std::vector<PythonInfo> pythons_to_build(const Site& site, const Project& project) {
  const std::vector<recipe::Located>& listed = site.variant().pythons;
  const auto is_ruled_out = [&](const PythonInfo& python) {
    return listed.empty() &&
           (project.pending || !steps::admits_python(project.description.requires_python, python.version));
  };
  std::vector<PythonInfo> pythons = site.pythons(listed);
  for (const PythonInfo& python : site.image().pythons()) {
    const bool is_asked_for =
        listed.empty() || std::ranges::count(listed, python.version, &recipe::Located::text) > 0;
    if (is_asked_for && !is_ruled_out(python) &&
        std::ranges::count(pythons, python.version, &PythonInfo::version) == 0 &&
        site.variant().build.options.when.holds(site.variables(&python, project.source.commit))) {
      site.scope().lacks_pythons = true;
    }
  }
  std::erase_if(pythons, is_ruled_out);
  // The oldest first, whose abi3 wheel serves the later ones.
  std::stable_sort(pythons.begin(), pythons.end(), [](const PythonInfo& a, const PythonInfo& b) {
    const auto rank = [](const std::string& version) {
      return std::tuple(version.ends_with('t'), version.size(), version);
    };
    return rank(a.version) < rank(b.version);
  });
  return pythons;
}

// Hands on the wheels of `step.inputs` once their tests, which it watches, have passed.
StepId release(Site& site, engine::Step step, steps::DueTests tests) {
  step.operation = steps::deliver_wheels_operation(site.scope().options.destination,
                                                   site.shared_info("", "").name, std::move(tests));
  return site.builder().add(std::move(step));
}

}  // namespace

void plan_wheels(Site& site, const Project& project, const Libraries& libraries, PlannedWheels& planned) {
  Builder& builder = site.builder();
  std::map<std::string, StepId>& tested = planned.tested;
  if (project.pending) tested[join_names({site.name(), "source"}, " ")] = *project.pending;
  const bool may_share = may_share_one_wheel(site, project);
  // A wheel that may serve several Pythons waits for the tests of them all.
  engine::Step shared{.info = site.shared_info("deliver", "deliver wheels"), .accepts_skipped = true};
  steps::DueTests due;
  std::optional<StepId> earlier;
  for (const PythonInfo& python : pythons_to_build(site, project)) {
    const std::string target = site.target(&python);
    if (!project.pending &&
        !site.variant().build.options.when.holds(site.variables(&python, project.source.commit))) {
      builder.add(skipped_step(builder.info(target, "build", "build wheel")));
      continue;
    }
    WheelBuildPlan build(site, project, libraries, python);
    const StepId built = build.plan_build(earlier);
    Finishing finishing(site, project, libraries, python);
    const StepId portable = finishing.make_portable(built);
    builder.mark_product(portable);

    engine::Step own{.info = builder.info(target, "deliver", "deliver wheel")};
    engine::Step& delivery = may_share ? shared : own;
    delivery.inputs[target] = portable;
    planned.making.insert(planned.making.end(), {built, portable});
    if (const std::optional<StepId> test = finishing.test(portable, build)) {
      delivery.watches.push_back(*test);
      planned.tests.push_back(*test);
      due[builder.info_of(*test).name] = python.target;
    }
    if (may_share) {
      earlier = built;
    } else {
      tested[target] = release(site, std::move(own), std::exchange(due, {}));
    }
  }
  if (shared.inputs.empty()) return;
  const StepId delivery = release(site, std::move(shared), std::move(due));
  builder.mark_indivisible(delivery);
  tested[join_names({site.name(), "all Pythons"}, " ")] = delivery;
}

}  // namespace ww::plan
