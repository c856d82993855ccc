// Plans the steps that make a freshly built wheel portable: the nightly stamp, the project's own tool and the
// repair.
#include <fmt/core.h>

#include "steps/builder/script_steps.h"
#include "steps/image/conda/part.h"
#include "steps/python/embedded.h"
#include "steps/python/repair_step.h"
#include "steps/python/wheels.h"
#include "steps/requirements/package_set.h"
#include "steps/source/source.h"

namespace ww::python {
namespace {

namespace paths = script::paths;

StepId plan_repair_tool(const WheelBuildPlan& build, StepId built, StepId wheel) {
  const WheelRequest& request = build.request();
  const builder::Builder& builder = build.builder();
  const recipe::Repair& repair = request.repair;
  script::ScriptStep step =
      builder::building_step(builder, build.info("repair-tool", "run the repair tool"), &request.python);
  source::work_in_source(builder, step, request.project.source);
  step.use_python_env(
      requirements::plan_env(build.system().install_target(request.python),
                             requirements::request_for("repair", repair.requirements, request.variables)));
  step.mount(wheels_input, wheel, wheels_folder);
  build.system().libraries.mount_in(step);
  step.mount(build_input, built, paths::in + "/build");
  step.spec.script = fmt::format("for WHEEL in {}/*.whl; do export WHEEL; {}\ndone\n", wheels_folder,
                                 repair.run.expand(request.variables));
  step.spec.helper_files["restore_libraries.sh"] = embedded_files().at("restore_libraries.sh");
  step.run_first(fmt::format("source {}/restore_libraries.sh", paths::helpers));
  step.apply(repair.options, request.variables);
  if (step.step.on_error == engine::OnError::ignore) step.step.on_error = engine::OnError::ignore_and_skip;
  return builder.add<WheelBuild>(step, request.python.tag());
}

StepId plan_built_in_repair(const WheelBuildPlan& build, StepId built, StepId wheel, bool bundle) {
  const WheelRequest& request = build.request();
  const builder::Builder& builder = build.builder();
  const recipe::Repair& repair = request.repair;
  RepairSpec spec{
      .options = {.policy = repair.tag ? repair.tag->text : builder.image.platform().level(),
                  .only_policy_tag = repair.tag.has_value(),
                  .architecture = builder.image.platform().architecture,
                  .python = request.python.tag(),
                  .exclude = repair.exclude,
                  .strip = repair.strip || repair.splits_debug,
                  .bundle = bundle,
                  .allow_executable_stack = repair.allow.contains("executable-stack"),
                  .allow = repair.allow,
                  .sandbox_folders = {paths::prefix, image::paths::toolchain, image::paths::tools},
                  .file_time = store::fixed_time},
      .max_size = request.build.max_size,
      .expected_version = request.project.version,
      .splits_debug = repair.splits_debug};
  engine::Step step{.info = build.info("repair", bundle ? "repair wheel" : "audit wheel"),
                    .inputs = {{wheels_input, wheel}, {build_input, built}}};
  spec.options.is_delivered = request.owner.empty();
  step.inputs[original_source_input] = request.project.unprepared.value_or(request.project.source.tree);
  spec.libraries = build.system().libraries.offer_to(step);
  spec.options.libraries.library_path = {paths::prefix + "/lib", paths::prefix + "/lib64"};

  const script::Runtime runtime = builder::build_runtime(builder, nullptr, build.tools());
  std::vector<script::Layer> layers = runtime.layers;
  layers.push_back({.name = script::root_input, .step = runtime.root, .target = "/"});
  for (const script::Layer& layer : layers) {
    // A writable layer was the build's private copy. What the wheel needs of it is in the build's output.
    if (layer.writable || layer.name == image::bytecode_layer) continue;
    step.inputs[layer.name] = layer.step;
    spec.libraries.push_back({.input = layer.name,
                              .mounted_at = layer.target,
                              .provenance = wheel::LibraryOrigin{.name = builder.image.name()}});
  }
  if (const std::optional<StepId> notes = builder.image.package_notes(runtime.root)) {
    step.inputs["package notes"] = *notes;
    spec.libraries.push_back({.input = "package notes", .mounted_at = "/"});
  }
  step.inputs[gcc_licence_input] = builder.image.host_python(request.python);
  if (const catalog::Catalog* catalog = builder.planner.services().catalog)
    spec.options.path_rules = catalog->bundling().path_rules;
  for (const std::string& folder : runtime.library_path)
    spec.options.libraries.library_path.emplace_back(folder);
  step.operation = repair_operation(std::move(spec));
  return builder.planner.add(std::move(step));
}

}  // namespace

StepId plan_repair(const WheelBuildPlan& build, StepId built) {
  const WheelRequest& request = build.request();
  StepId wheel = built;
  if (request.build.nightly) {
    wheel = build.builder().planner.add({.info = build.info("stamp", "set nightly version"),
                                         .operation = stamp_operation(request.date, request.nightlies),
                                         .inputs = {{wheels_input, built}},
                                         .stamped_date = request.date});
  }
  const bool by_own_tool =
      !request.repair.run.empty() && request.repair.options.when.holds(request.variables);
  if (by_own_tool) wheel = plan_repair_tool(build, built, wheel);
  return plan_built_in_repair(build, built, wheel, !by_own_tool);
}

}  // namespace ww::python
