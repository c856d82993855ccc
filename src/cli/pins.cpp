#include "cli/pins.h"

#include <fmt/core.h>

namespace ww::cli {

engine::InputsPinned describe_pins(const recipe::Recipe& recipe, const recipe::Lock& used,
                                   const source::CheckoutState& checkout) {
  engine::InputsPinned pinned{.recipe = recipe.name, .lock_text = recipe::format_lock(used)};
  for (const auto& [name, entry] : used.entries) {
    for (const char* fact : {"commit", "subject", "digest"}) {
      if (entry.facts.contains(fact)) pinned.pins[fmt::format("{}: {}", name, fact)] = entry.facts.at(fact);
    }
    // A commit says all that its files could.
    if (entry.facts.contains("commit") || name.ends_with("source history")) continue;
    for (const recipe::PinnedFile& file : entry.files) {
      pinned.pins[fmt::format("{}: {}", name, file.name)] =
          file.version.empty() ? file.sha256.short_hex() : file.version;
    }
  }
  if (checkout.head) {
    pinned.pins["source: commit"] = checkout.recorded_commit();
    pinned.pins["source: subject"] = checkout.head->subject;
  }
  return pinned;
}

}  // namespace ww::cli
