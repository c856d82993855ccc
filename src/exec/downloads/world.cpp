#include "exec/downloads/world.h"

#include <fmt/core.h>

#include "net/fetch/locations.h"

namespace ww::downloads {

World::World(const store::Store& store, fetch::FetcherSettings settings, bool is_frozen, Limits own_limits,
             PackageIndex own_index)
    : fetcher(store, fetch::for_scripts(std::move(settings))),
      frozen(is_frozen),
      limits(own_limits),
      index(std::move(own_index)) {}

StepPins StepPins::of(std::shared_ptr<lock::DownloadPins> of_recipe, const std::string& step) {
  const std::optional<lock::Lock> known = of_recipe->of_step(step);
  return {.offered = known.value_or(lock::Lock{}),
          .has_run = known.has_value(),
          .of_recipe = std::move(of_recipe)};
}

engine::Settings as_settings(const lock::Lock& pins) {
  engine::Settings settings;
  for (const auto& [key, entry] : pins.entries) {
    std::string& text = settings[key.name()];
    for (const auto& [label, fact] : entry.facts) text += fmt::format("{}: {}\n", label, fact);
    for (const lock::PinnedFile& file : entry.files) text += fmt::format("sha256: {}\n", file.sha256.hex());
  }
  return settings;
}

}  // namespace ww::downloads
