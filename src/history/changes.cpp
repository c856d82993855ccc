// What differs between the inputs of two runs.
#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "history/comparison.h"

namespace ww::history {
namespace {

using Pins = std::map<std::string, std::string>;

const report::RecipeRecord* find_recipe(const report::Run& run, const std::string& name) {
  const auto found = std::find_if(run.recipes.begin(), run.recipes.end(),
                                  [&](const auto& it) { return it.info.name == name; });
  return found == run.recipes.end() ? nullptr : &*found;
}

// Commits and digests are cut to the length at which people compare them.
std::string brief(const std::string& value) {
  const std::size_t digits = std::min(value.find_first_not_of("0123456789abcdef"), value.size());
  return digits >= 40 ? value.substr(0, 12) + value.substr(digits) : value;
}

Pins with_variables(Pins pins, const report::Run& run) {
  for (const std::string& setting : run.option_values("--set")) {
    if (const auto parts = split_once(setting, "="))
      pins["--set " + std::string(parts->first)] = parts->second;
  }
  return pins;
}

// A run that failed early, or built fewer Pythons, never reached some entries of its lock.
bool has_entry_of(const Pins& pins, const std::string& name) {
  const auto parts = split_once(name, ": ");
  if (!parts) return true;
  const std::string entry = std::string(parts->first) + ": ";
  const auto next = pins.lower_bound(entry);
  return next != pins.end() && next->first.starts_with(entry);
}

std::vector<std::string> differences(const Pins& before, const Pins& after) {
  std::vector<std::string> lines;
  for (const auto& [name, value] : after) {
    const auto old = before.find(name);
    // A commit's subject is shown beside it.
    if (name.ends_with(": subject")) continue;
    if (old == before.end()) {
      lines.push_back(fmt::format("{} {} (added)", name, brief(value)));
    } else if (old->second != value) {
      const auto subject =
          name.ends_with(": commit") ? after.find(replace_all(name, ": commit", ": subject")) : after.end();
      lines.push_back(fmt::format("{} {} -> {}{}", name, brief(old->second), brief(value),
                                  subject == after.end() ? "" : " (" + subject->second + ")"));
    }
  }
  for (const auto& [name, value] : before) {
    if (!after.contains(name) && has_entry_of(after, name))
      lines.push_back(fmt::format("{} {} (removed)", name, brief(value)));
  }
  return lines;
}

}  // namespace

std::vector<std::string> changes_between(const report::Run& before, const report::Run& after,
                                         const std::string& recipe) {
  const report::RecipeRecord* was = find_recipe(before, recipe);
  const report::RecipeRecord* is = find_recipe(after, recipe);
  if (was == nullptr || is == nullptr) return {};
  std::vector<std::string> lines =
      differences(with_variables(was->pins, before), with_variables(is->pins, after));
  const auto others = std::stable_partition(lines.begin(), lines.end(),
                                            [](const auto& it) { return it.starts_with("source"); });
  if (was->info.digest != is->info.digest) lines.insert(others, "the recipe was edited");
  return lines;
}

}  // namespace ww::history
