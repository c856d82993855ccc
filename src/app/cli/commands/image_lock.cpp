// `wheelworks image lock`: pins every package of an image file, for all the recipes that use it.
#include <fmt/core.h>

#include "app/cli/options.h"
#include "app/cli/request.h"
#include "core/base/error.h"
#include "core/base/signals.h"
#include "core/base/text.h"
#include "model/lock/update.h"
#include "steps/image/conda/micromamba.h"
#include "steps/image/definition.h"

namespace ww::cli {
namespace {

// Returns whether every part could be solved. Another architecture may lack some Pythons.
bool lock_image(const image::Definition& definition, const image::Micromamba& micromamba) {
  const fs::path path = image::lock_path(definition);
  const lock::Lock before = lock::load_lock(path);
  lock::Lock lock = before;
  // The entries of other architectures stay, and so do those that other hosts need.
  std::erase_if(lock.entries, [&](const auto& entry) {
    const lock::Key& key = entry.first;
    const bool is_for_cross = !key.target.empty() || key.purpose == image::cross_system_name;
    return !definition.is_cross() && key.subject == definition.name &&
           key.architecture == definition.architecture && !is_for_cross;
  });
  bool is_whole = true;
  for (const image::Part& part : definition.parts()) {
    const lock::Key key = definition.lock_key(part);
    // These parts are also those of the native image, whose own locking renews them.
    const bool is_shared =
        definition.is_cross() && (part.role == image::Role::shell || part.role == image::Role::git ||
                                  part.role == image::Role::ccache);
    if (is_shared && lock.entries.contains(key)) continue;
    try {
      lock.entries[key] = {.asked = part.asked(), .files = micromamba.solve(part)};
      print(fmt::format("{}: {}\n", part.name, count_of(lock.entries[key].files.size(), "package")));
    } catch (const Error& error) {
      if (error.fault() != Fault::step || !definition.is_cross()) throw;
      print_error(fmt::format("wheelworks: {}\n", error.message()));
      is_whole = false;
    }
  }
  lock::update_lock(path, before, lock);
  print(fmt::format("wrote {}\n", path.native()));
  return is_whole;
}

int run_image_lock(const Arguments& arguments) {
  Diagnostics diagnostics;
  std::vector<std::string> architectures = chosen_architectures(arguments);
  if (architectures.empty()) architectures.emplace_back();
  std::vector<image::Definition> definitions;
  for (const std::string& file : arguments.operands) {
    for (const std::string& architecture : architectures)
      definitions.push_back(image::load_definition(file, diagnostics, architecture));
  }
  diagnostics.throw_if_any();
  for (const image::Definition& definition : definitions) {
    if (!definition.origin) continue;
    throw Error(Fault::input, definition.file.native() + " is not assembled from packages",
                "`wheelworks lock` pins it in the lock of each recipe that uses it");
  }
  if (arguments.has("--offline")) throw Error(Fault::input, "packages cannot be resolved offline");

  Cancellation cancel;
  const SignalWatcher watcher(cancel);
  const store::Store store(cache_dir(arguments), cancel);
  fetch::Fetcher fetcher(store, fetch_settings(arguments));
  const image::Micromamba micromamba(fetcher, {}, cancel);
  bool is_whole = true;
  for (const image::Definition& definition : definitions)
    is_whole = lock_image(definition, micromamba) && is_whole;
  return is_whole ? 0 : exit_code_for(Fault::step);
}

const Registration image_lock_command(
    {.name = "image lock",
     .summary = "Pin the newest packages that an image file allows, in a lock beside it",
     .example = "my-image.yaml",
     .operands = {.name = "FILE", .help = "Image files", .least = 1, .most = -1},
     .options = joined({fetch_options(), {cache_dir_option, arch_option}}),
     .run = run_image_lock});

}  // namespace
}  // namespace ww::cli
