// The steps of a ready-made OCI image: bring its blobs, stack them, set it up, and look what it offers.
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>

#include "core/base/parallel.h"
#include "core/base/text.h"
#include "exec/downloads/observer.h"
#include "exec/downloads/pinned_network.h"
#include "exec/downloads/world.h"
#include "exec/planner/trees.h"
#include "exec/sandbox/emulation.h"
#include "exec/script/workspace.h"
#include "formats/packaging/platform.h"
#include "steps/image/embedded.h"
#include "steps/image/image_plan.h"
#include "steps/image/oci/inspection.h"
#include "steps/image/oci/layers.h"
#include "steps/image/oci/local_engine.h"
#include "steps/image/oci/registry.h"

namespace ww::image {
namespace {

using engine::OperationPtr;
using engine::Rerun;
using engine::Result;
using engine::StepContext;

// Input names. An image's blobs are a blob_tree().
const std::string blobs_input = "blobs";
const std::string unpacked_input = "root";

constexpr unsigned pulls_at_once = 3;

// First come the operations that bring in an OCI image and make a root of it, and then their planning.

std::string describe(const PlatformChoice& platform) {
  return platform.architecture + (platform.or_any ? " or any" : "");
}

// Reading gigabytes in every run would cost too much. The change time moves with any write, and cannot be
// set.
std::string version_of(const fs::path& file) {
  struct stat status{};
  if (::stat(file.c_str(), &status) != 0) throw_errno("examine", file.native());
  return fmt::format("{} bytes, file {}:{}, changed at {}.{:09}", status.st_size, status.st_dev,
                     status.st_ino, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

Result pull(Registry& registry, const std::vector<lock::PinnedFile>& files, const store::Store& store) {
  std::vector<fetch::Fetched> fetched(files.size());
  parallel_for(files.size(), pulls_at_once,
               [&](std::size_t index) { fetched[index] = registry.download(files[index]); });
  store::Blob config;
  std::map<std::uint64_t, store::Blob> by_number;
  for (std::size_t index = 0; index < files.size(); ++index) {
    const std::uint64_t number = parse_unsigned(files[index].version).value_or(index);
    (files[index].name == "config" ? config : by_number[number]) = fetched[index].blob;
  }
  const auto layers = transformed(by_number, [](const auto& each) { return each.second; });
  return {.output = store.put_tree(blob_tree(config, layers)),
          .changed = std::ranges::any_of(fetched, &fetch::Fetched::downloaded),
          .rescued = std::ranges::any_of(fetched, &fetch::Fetched::rescued)};
}

sandbox::Command setup_command(const SetupStep& step, const StepContext& context) {
  Config config = read_config(context.input(blobs_input), context.store);
  config.env["HOME"] = "/root";
  std::vector<std::string> argv = sandbox::personality_prefix(config.architecture);
  // Not bash, which the step may be about to install.
  argv.insert(argv.end(), {"/bin/sh", "-e", "-c", step.script});
  return {.root_digest = context.inputs.at(unpacked_input),
          .architecture = config.architecture,
          .argv = std::move(argv),
          .cwd = "/",
          .env = std::move(config.env),
          .secrets = script::read_secrets(step.secrets),
          .network = step.network == recipe::Network::host};
}

Result run_setup(sandbox::Executor& executor, const SetupStep& step, const StepContext& context) {
  sandbox::ChangedRoot changed =
      executor.change_root(setup_command(step, context), {.output = context.log, .cancel = &context.cancel});
  context.cancel.check();
  Result result{.cpu_seconds = changed.process.cpu_time.count(), .peak_memory = changed.process.peak_memory};
  if (!changed.process.succeeded()) {
    result.failure = {
        .message = fmt::format("the setup script exited with status {}", changed.process.exit_code),
        .hint = step.network == recipe::Network::unstated
                    ? "if it downloads, give it `network: pinned`, or run with --learn"
                    : "",
        .exit_code = changed.process.exit_code,
        .signal = changed.process.signal};
    return result;
  }
  finish_root(changed.root, context.input(unpacked_input), context.store);
  result.output = context.store.put_tree(changed.root);
  return result;
}

Result set_up(const planner::Services& services, const SetupStep& step, const downloads::StepPins& pins,
              const StepContext& context) {
  if (step.network == recipe::Network::host && services.offline) {
    throw Error(Fault::unreachable, "this setup step has `network: true`, and the run is --offline",
                "run `wheelworks fetch` while online");
  }
  const auto attempt = [&](sandbox::Executor& executor) { return run_setup(executor, step, context); };
  if (step.network != recipe::Network::pinned) return attempt(services.executor());
  return downloads::run_with_pins(*services.world, pins, context, script::read_secrets(step.secrets),
                                  services.executor(), attempt);
}

void check_inspection(const Inspection& inspection, const store::Tree& root, const Definition& definition) {
  const std::string& found = inspection.config.architecture;
  if (definition.architecture_is_default ? !contains(packaging::architectures, found)
                                         : found != definition.architecture) {
    throw Error(Fault::step, fmt::format("the image is for {}, not {}", found, definition.architecture),
                "name another image");
  }
  const auto has_bash = [&](const std::string& folder) { return root.resolve(folder + "/bash").has_value(); };
  if (!root.resolve("/bin/sh") ||
      std::ranges::none_of(split(inspection.config.env.at("PATH"), ':'), has_bash)) {
    throw Error(Fault::step, "the image lacks /bin/sh or bash, which run every script",
                "add bash in a `setup` step");
  }
  if (inspection.policy.empty() && definition.policy.empty()) {
    throw Error(Fault::step, "the image's C library is neither glibc nor musl",
                "set `policy` in an image file");
  }
  for (const Python& python : definition.pythons) {
    if (root.resolve(python.executable)) continue;
    throw Error(Fault::step, fmt::format("the image has no {}", python.executable),
                "correct `pythons` in the image file");
  }
}

// A query: what a registry's tag stands for.
OperationPtr resolve_image(const planner::Services& services, const Origin& origin,
                           const PlatformChoice& platform) {
  return engine::make_operation(
      "resolve-image",
      {{"image", origin.reference}, {"digest", origin.digest}, {"platform", describe(platform)}},
      [&services, origin, platform](const StepContext& context) {
        Registry registry(services.fetcher, origin, downloads::observe_download(context), context.cancel);
        const lock::Entry entry = registry.resolve(platform);
        if (!origin.digest.empty() && entry.facts.at("digest") != origin.digest) {
          context.emit(engine::Notice::warning(
              context.info.name,
              {"other-image", origin.reference,
               fmt::format(
                   "no location has the image that cibuildwheel pins, {}, so the lock pins {} as it is now",
                   origin.digest, origin.reference)}));
        }
        return planner::answer(context.store, entry);
      },
      engine::asks_world);
}

// A query whose facts are "engine" and "id". It builds the image, if that is a Dockerfile.
OperationPtr identify_local_image(const planner::Services& services, const Definition& definition) {
  const Origin origin = definition.origin.value_or(Origin());
  const std::string engine = origin.kind == Origin::Kind::docker ? "docker" : "podman";
  const std::string architecture = definition.architecture_is_default ? "" : definition.architecture;
  const auto run = [&services, origin, engine, architecture](const StepContext& context) {
    if (origin.kind == Origin::Kind::dockerfile && services.offline) {
      throw Error(Fault::unreachable,
                  "the engine may use the network for a Dockerfile, and the run is --offline",
                  "build it beforehand, and name it as docker-daemon:NAME or as an archive");
    }
    const AssemblyContext assembly{context, services.executor};
    const LocalImage local = origin.kind == Origin::Kind::dockerfile
                                 ? build_dockerfile(assembly, origin.path, architecture)
                                 : find_local_image(assembly, engine, origin.reference);
    Result result = planner::answer(context.store, {.facts = {{"engine", local.engine}, {"id", local.id}}});
    // The import that follows shows whether it is a new image.
    result.changed = false;
    return result;
  };
  // This query runs anew in each run, so its key only has to tell the run's images apart.
  const std::string what =
      origin.path.empty() ? engine + ' ' + origin.reference : Digest::of(origin.path.native()).hex();
  return engine::make_operation("identify-image", {{"image", what}, {"architecture", architecture}}, run,
                                engine::asks_world);
}

// These three give blobs.
OperationPtr pull_image(const planner::Services& services, const Origin& origin,
                        const std::vector<lock::PinnedFile>& files) {
  engine::Settings settings;
  for (const lock::PinnedFile& file : files) settings[file.name + ' ' + file.version] = file.sha256.hex();
  return engine::make_operation(
      "pull-image", std::move(settings),
      [&services, origin, files](const StepContext& context) {
        Registry registry(services.fetcher, origin, downloads::observe_download(context), context.cancel);
        return pull(registry, files, context.store);
      },
      engine::downloads);
}

OperationPtr import_image_archive(const planner::Services& services, const fs::path& file,
                                  const PlatformChoice& platform) {
  const std::string version = version_of(file);
  return image_operation(services, "import-image", {{"archive", version}, {"platform", describe(platform)}},
                         [file, version, platform](const AssemblyContext& assembly) {
                           store::Tree blobs = with_context(file.native(), [&] {
                             return read_image_archive(file, platform, assembly.store, assembly.cancel);
                           });
                           if (version_of(file) != version)
                             throw Error(Fault::step, file.native() + " changed during the run", "run again");
                           return blobs;
                         });
}

OperationPtr import_local_image(const planner::Services& services, const LocalImage& image,
                                const PlatformChoice& platform) {
  return image_operation(services, "save-image", {{"id", image.id}, {"platform", describe(platform)}},
                         [image, platform](const AssemblyContext& assembly) {
                           return save_local_image(assembly, image, platform);
                         });
}

// From blobs to a root.
OperationPtr unpack_image(const planner::Services& services) {
  return image_operation(services, "unpack-image", {}, [&services](const AssemblyContext& assembly) {
    store::Tree root =
        stack_layers(assembly, assembly.input(blobs_input), services.fetcher.settings().unpack_limits);
    finish_root(root, {}, assembly.store);
    return root;
  });
}

// From blobs and a root to a changed root.
OperationPtr set_up_image(const planner::Services& services, const SetupStep& step,
                          const downloads::StepPins& pins) {
  engine::Settings settings{{"script", step.script},
                            {"network", script::describe(step.network)},
                            {"names of secrets", join(step.secrets, ", ")}};
  settings.merge(downloads::as_settings(pins.offered));
  return engine::make_operation(
      "set-up-image", services.with_sandbox(std::move(settings)),
      [&services, step, pins](const StepContext& context) { return set_up(services, step, pins, context); },
      {.network = script::effect_of(step.network),
       .engine_options = !services.engine_options.empty(),
       .secrets = step.secrets});
}

// A query on blobs and a root, whose facts are an Inspection. It fails if the image is not as defined.
OperationPtr inspect_image(const Definition& definition) {
  engine::Settings settings{
      {"architecture", definition.architecture_is_default ? "" : definition.architecture},
      {"policy", definition.policy}};
  for (const Python& python : definition.pythons) settings["python " + python.version()] = python.executable;
  return engine::make_operation(
      "inspect-image", std::move(settings), [definition](const StepContext& context) {
        const store::Tree root = context.input(unpacked_input);
        const Inspection inspection = Inspection::of(
            root, read_config(context.input(blobs_input), context.store), definition.pythons, context.store);
        check_inspection(inspection, root, definition);
        return planner::answer(context.store, {.facts = inspection.to_facts()});
      });
}

class PulledImage : public ImagePlan {
 public:
  PulledImage(planner::Planner& planner, const Definition& defined, const Origin& origin)
      : ImagePlan(planner, defined),
        platform_{.architecture = defined.architecture, .or_any = defined.architecture_is_default} {
    const StepId blobs = plan_blobs(origin);
    root_ = plan_root(blobs);
    inspect(blobs, "survey");
    for (const packaging::Interpreter& python : defined.wanted_pythons) {
      if (python.is_cpython() || !inspection_.installs_pythons || !defined.pythons.empty() ||
          contains(inspection_.pythons, python.tag(), &Python::tag))
        continue;
      const SetupStep install{.script = fmt::format("python={} abi={}\n{}", python.python_tag(), python.abi(),
                                                    embedded_files().at("install_python.sh")),
                              .network = recipe::Network::pinned};
      root_ =
          plan_setup(install, info("install-" + python.tag(), "install " + python.version()), blobs, root_);
      inspect(blobs, "survey-" + python.tag());
    }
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
  void inspect(StepId blobs, const std::string& name) {
    const auto found = planner().ask({.info = info(name, "look into the image"),
                                      .operation = inspect_image(definition()),
                                      .inputs = {{blobs_input, blobs}, {unpacked_input, root_}},
                                      .rerun = Rerun::never,
                                      .is_quick = true});
    inspection_ = Inspection::from_facts(found.facts);
  }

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
    for (const SetupStep& setup : definition().setup) {
      ++number;
      root = plan_setup(setup, info(fmt::format("setup-{}", number), fmt::format("setup step {}", number)),
                        blobs, root);
    }
    return root;
  }

  StepId plan_setup(SetupStep setup, engine::StepInfo names, StepId blobs, StepId root) {
    engine::Step step{.info = std::move(names),
                      .inputs = {{blobs_input, blobs}, {unpacked_input, root}},
                      .rerun = Rerun::never};
    setup.network = planner().network_for(setup.network);
    downloads::StepPins pins;
    if (setup.network == recipe::Network::pinned) {
      pins = downloads::StepPins::of(planner().downloads(), step.info.name);
      step.inputs[downloads::pip_input] = host_python({});
    }
    step.operation = set_up_image(planner().services(), setup, pins);
    return planner().add(std::move(step));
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
