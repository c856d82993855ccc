#include "core/engine/journal.h"

#include <fmt/core.h>

#include "core/base/lists.h"
#include "core/base/log.h"
#include "core/base/text.h"

namespace ww::engine {

fs::path Journal::path_of(const std::string& recipe) const {
  std::string identity = recipe;
  for (const RecipeInfo& each : recipes_) {
    if (each.name == recipe) identity += each.path;
  }
  return store_.layout().areas() / "journal" / (Digest::of(identity).short_hex() + ".1");
}

Journal::Entries& Journal::entries_of(const std::string& recipe) {
  const auto [slot, is_new] = by_recipe_.try_emplace(recipe);
  if (!is_new) return slot->second;
  for (const std::string& line : split_lines(read_file_if_present(path_of(recipe)).value_or(""))) {
    const std::vector<std::string> fields = split(line, ' ');
    const std::optional<Digest> key = fields.size() == 5 ? Digest::parse(fields[1]) : std::nullopt;
    if (!key) continue;
    slot->second[fields[0]] = {.key = *key,
                               .earlier_key = Digest::parse(fields[2]),
                               .seconds = static_cast<double>(parse_unsigned(fields[3]).value_or(0)) / 1000,
                               .failed = fields[4] == "failed"};
  }
  return slot->second;
}

const JournalEntry* Journal::find(const StepInfo& step) {
  return find_value(entries_of(step.recipe), step.name);
}

void Journal::record(const StepInfo& step, const Outcome& outcome) {
  if (!outcome.key || outcome.status == Status::cancelled) return;
  const auto [slot, is_new] =
      entries_of(step.recipe).try_emplace(step.name, JournalEntry{.key = *outcome.key});
  JournalEntry entry = slot->second;
  if (entry.key != *outcome.key) entry.earlier_key = std::exchange(entry.key, *outcome.key);
  entry.failed = outcome.status != Status::ok;
  if (outcome.changed && !entry.failed) entry.seconds = outcome.seconds;
  if (is_new || entry != slot->second) unsaved_.insert(step.recipe);
  slot->second = entry;
}

void Journal::save() {
  for (const std::string& recipe : std::exchange(unsaved_, {})) {
    std::string text;
    for (const auto& [name, entry] : by_recipe_[recipe]) {
      text += fmt::format("{} {} {} {:.0f} {}\n", name, entry.key.hex(),
                          entry.earlier_key ? entry.earlier_key->hex() : "-", entry.seconds * 1000,
                          entry.failed ? "failed" : "ok");
    }
    try_or_log([&] { store_.write_entry(path_of(recipe), text); });
  }
}

}  // namespace ww::engine
