// `wheelworks image lock`: pins every package of an image file, for all the recipes that use it.
#include <fmt/core.h>

#include "base/error.h"
#include "base/signals.h"
#include "base/text.h"
#include "cli/options.h"
#include "cli/request.h"
#include "image/conda/micromamba.h"
#include "image/definition.h"
#include "lock/update.h"

namespace ww::cli {
namespace {

void lock_image(const image::Definition& definition, const image::Micromamba& micromamba) {
  const fs::path path = image::lock_path(definition);
  const lock::Lock before = lock::load_lock(path);
  lock::Lock lock = before;
  // The entries of other architectures stay.
  std::erase_if(lock.entries,
                [&](const auto& entry) { return entry.first.starts_with(definition.entry_name("")); });
  for (const image::Part& part : definition.parts()) {
    const lock::Entry entry{.asked = part.asked(), .files = micromamba.solve(part)};
    print(fmt::format("{}: {}\n", part.name, count_of(entry.files.size(), "package")));
    lock.entries[definition.entry_name(part.name)] = entry;
  }
  lock::update_lock(path, before, lock);
  print(fmt::format("wrote {}\n", path.native()));
}

int run_image_lock(const Arguments& arguments) {
  Diagnostics diagnostics;
  std::vector<image::Definition> definitions;
  for (const std::string& file : arguments.operands)
    definitions.push_back(image::load_definition(file, diagnostics));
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
  for (const image::Definition& definition : definitions) lock_image(definition, micromamba);
  return 0;
}

Command describe_image_lock() {
  std::vector<Option> options = fetch_options();
  options.push_back(cache_dir_option());
  return {.name = "image lock",
          .summary = "Pin the newest packages that an image file allows, in a lock beside it",
          .operands = {.name = "FILE", .help = "Image files", .least = 1, .most = -1},
          .options = std::move(options),
          .run = run_image_lock};
}

const Registration image_lock_registration(describe_image_lock);

}  // namespace
}  // namespace ww::cli
