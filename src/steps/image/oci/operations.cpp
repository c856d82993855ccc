#include "steps/image/oci/operations.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>

#include "core/base/parallel.h"
#include "core/base/text.h"
#include "exec/downloads/observer.h"
#include "exec/downloads/pinned_network.h"
#include "exec/planner/trees.h"
#include "exec/script/workspace.h"
#include "formats/packaging/platform.h"
#include "steps/image/oci/inspection.h"
#include "steps/image/oci/layers.h"
#include "steps/image/oci/registry.h"

namespace ww::image {
namespace {

using engine::OperationPtr;
using engine::Result;
using engine::StepContext;

constexpr unsigned pulls_at_once = 3;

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
  return {.root_digest = context.inputs.at(unpacked_input),
          .architecture = config.architecture,
          // Not bash, which the step may be about to install.
          .argv = {"/bin/sh", "-e", "-c", step.script},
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

}  // namespace

OperationPtr resolve_image(const planner::Services& services, const Origin& origin,
                           const PlatformChoice& platform) {
  return engine::make_operation(
      "resolve-image", {{"image", origin.reference}, {"platform", describe(platform)}},
      [&services, origin, platform](const StepContext& context) {
        Registry registry(services.fetcher, origin, downloads::observe_download(context), context.cancel);
        return planner::answer(context.store, registry.resolve(platform));
      },
      engine::asks_world);
}

OperationPtr identify_local_image(const planner::Services& services, const Definition& definition) {
  using Kind = Origin::Kind;
  const Origin origin = definition.origin.value_or(Origin());
  const std::string engine = origin.kind == Kind::docker ? "docker" : "podman";
  const std::string architecture = definition.architecture_is_default ? "" : definition.architecture;
  const auto run = [&services, origin, engine, architecture](const StepContext& context) {
    if (origin.kind == Kind::dockerfile && services.offline) {
      throw Error(Fault::unreachable,
                  "the engine may use the network for a Dockerfile, and the run is --offline",
                  "build it beforehand, and name it as docker-daemon:NAME or as an archive");
    }
    const AssemblyContext assembly{context, services.executor};
    const LocalImage local = origin.kind == Kind::dockerfile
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

OperationPtr unpack_image(const planner::Services& services) {
  return image_operation(services, "unpack-image", {}, [&services](const AssemblyContext& assembly) {
    store::Tree root =
        stack_layers(assembly, assembly.input(blobs_input), services.fetcher.settings().unpack_limits);
    finish_root(root, {}, assembly.store);
    return root;
  });
}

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

}  // namespace ww::image
