// The steps of a ready-made OCI image: bring its blobs, stack them, set it up, and look what it offers.
#include <fmt/core.h>

#include <algorithm>

#include "steps/image/embedded.h"
#include "steps/image/image_plan.h"
#include "steps/image/oci/inspection.h"
#include "steps/image/oci/operations.h"

namespace ww::image {
namespace {

using engine::Rerun;

class PulledImage : public ImagePlan {
 public:
  PulledImage(planner::Planner& planner, const Definition& defined, const Origin& origin)
      : ImagePlan(planner, defined),
        platform_{.architecture = defined.architecture, .or_any = defined.architecture_is_default} {
    const StepId blobs = plan_blobs(origin);
    root_ = plan_root(blobs);
    const auto found = planner.ask({.info = info("survey", "look into the image"),
                                    .operation = inspect_image(defined),
                                    .inputs = {{blobs_input, blobs}, {unpacked_input, root_}},
                                    .rerun = Rerun::never,
                                    .is_quick = true});
    inspection_ = Inspection::from_facts(found.facts);
    settle(inspection_.config.architecture, inspection_.policy);
  }

  std::vector<Python> pythons() override {
    if (definition().pythons.empty()) return inspection_.pythons;
    std::vector<Python> in_order;
    for (const Python& listed : definition().pythons)
      in_order.push_back(*std::ranges::find(inspection_.pythons, listed.version(), &Python::version));
    return in_order;
  }

  script::Runtime for_building(const Python* python, const std::vector<std::string>& tools,
                               std::optional<StepId> root) override {
    script::Runtime runtime{.root = root.value_or(root_),
                            .env = inspection_.config.env,
                            .library_path = inspection_.library_path};
    if (python != nullptr && !python->bare_library.empty())
      runtime.layers.push_back({.name = bytecode_layer,
                                .step = with_bytecode(*python, runtime.root),
                                .target = python->bare_library});
    add_tools(runtime, tools);
    finish(runtime, python);
    return runtime;
  }

  script::Runtime for_testing(const Python* python) override { return for_building(python, {}, {}); }

  std::optional<StepId> git() override { return inspection_.has_git ? std::nullopt : ImagePlan::git(); }

  std::optional<StepId> package_notes(StepId root) override {
    if (!inspection_.has_rpm_or_apk) return std::nullopt;
    const auto note = [machine = machine(), env = inspection_.config.env](const AssemblyContext& assembly) {
      return assembly.run({.root_digest = assembly.inputs.at("root"),
                           .architecture = machine,
                           .argv = {"bash", "-c", std::string(embedded_files().at("note_packages.sh"))},
                           .env = env});
    };
    return assemble("package-notes", "image-notes", {{"root", root}}, {}, note);
  }

 private:
  // The official images ship none, which doubles the time of a small build.
  StepId with_bytecode(const Python& python, StepId root) {
    const sandbox::Command command{
        .architecture = machine(),
        .argv = {python.executable, "-B", "-c", std::string(embedded_files().at("compile_library.py")),
                 python.bare_library},
        .env = inspection_.config.env};
    const auto compile = [command](const AssemblyContext& assembly) {
      sandbox::Command rooted = command;
      rooted.root_digest = assembly.inputs.at("root");
      rooted.env["PYTHONHASHSEED"] = "0";
      store::Tree library = assembly.input("root").subtree(command.argv.back().substr(1));
      library.graft("", assembly.run(std::move(rooted)));
      return library;
    };
    return assemble(python.tag() + "-bytecode", "image-bytecode", {{"root", root}},
                    {{"python", python.executable}, {"library", python.bare_library}}, compile);
  }

  StepId plan_blobs(const Origin& origin) {
    if (origin.kind == Origin::Kind::registry) return plan_pull(origin);
    const engine::OperationPtr bring =
        origin.kind == Origin::Kind::archive
            ? import_image_archive(planner().services(), origin.path, platform_)
            : import_local_image(planner().services(), local_image(origin), platform_);
    return planner().add(
        {.info = info("import", "import the image"), .operation = bring, .rerun = Rerun::never});
  }

  LocalImage local_image(const Origin& origin) {
    const auto found = planner().ask(
        {.info = info("identify",
                      origin.kind == Origin::Kind::dockerfile ? "build the Dockerfile" : "find the image"),
         .operation = identify_local_image(planner().services(), definition())});
    return {.engine = found.facts.at("engine"), .id = found.facts.at("id")};
  }

  StepId plan_pull(const Origin& origin) {
    const auto query = [&] {
      return engine::Step{.info = info("resolve", "resolve the image"),
                          .operation = resolve_image(planner().services(), origin, platform_)};
    };
    const auto pinned = planner().pin<lock::PinnedFiles>({.key = {.kind = lock::Kind::image,
                                                                  .subject = definition().name,
                                                                  .architecture = definition().architecture,
                                                                  .purpose = "manifest"},
                                                          .asked = {origin.reference},
                                                          .make_query = query});
    return planner().add({.info = info("pull", "pull the image"),
                          .operation = pull_image(planner().services(), origin, pinned.files)});
  }

  StepId plan_root(StepId blobs) {
    StepId root = planner().add({.info = info("root", "unpack the image"),
                                 .operation = unpack_image(planner().services()),
                                 .inputs = {{blobs_input, blobs}},
                                 .rerun = Rerun::never});
    int number = 0;
    for (SetupStep setup : definition().setup) {
      ++number;
      engine::Step step{.info = info(fmt::format("setup-{}", number), fmt::format("setup step {}", number)),
                        .inputs = {{blobs_input, blobs}, {unpacked_input, root}},
                        .rerun = Rerun::never};
      setup.network = planner().network_for(setup.network);
      downloads::StepPins pins;
      if (setup.network == recipe::Network::pinned) {
        pins = downloads::StepPins::of(planner().downloads(), step.info.name);
        step.inputs[downloads::pip_input] = host_python({});
      }
      step.operation = set_up_image(planner().services(), setup, pins);
      root = planner().add(std::move(step));
    }
    return root;
  }

  PlatformChoice platform_;
  StepId root_{};
  Inspection inspection_;
};

}  // namespace

std::unique_ptr<ImagePlan> plan_defined_image(planner::Planner& planner, const Definition& definition) {
  if (definition.origin) return std::make_unique<PulledImage>(planner, definition, *definition.origin);
  return plan_assembled_image(planner, definition);
}

}  // namespace ww::image
