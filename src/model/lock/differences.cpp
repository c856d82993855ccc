#include "model/lock/differences.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/text.h"
#include "model/lock/entries.h"

namespace ww::lock {
namespace {

bool holds_requirements(const std::string& name) {
  return contains(name, " requirements");
}

std::string describe_change(const std::string& name, const Entry& before, const Entry& after) {
  std::map<std::string, std::string> old = summarize_pins({.entries = {{name, before}}});
  std::vector<std::string> changes;
  for (const auto& [pin, value] : summarize_pins({.entries = {{name, after}}})) {
    if (old[pin] != value && !pin.ends_with(": subject"))
      changes.push_back(fmt::format("{} {} -> {}", pin, old[pin].empty() ? "none" : old[pin].substr(0, 16),
                                    value.substr(0, 16)));
  }
  return changes.empty() ? name : list_some(changes);
}

}  // namespace

std::vector<Difference> differences_between(const Lock& before, const Lock& after,
                                            const std::string& except) {
  std::vector<Difference> found;
  for (const auto& [name, entry] : after.entries) {
    const auto old = before.entries.find(name);
    if (old == before.entries.end() || old->second == entry || old->second.asked != entry.asked ||
        name == except || name == except + " history")
      continue;
    if (!holds_requirements(name)) {
      found.push_back({.entry = name, .title = describe_change(name, old->second, entry)});
      continue;
    }
    for (const PinnedFile& file : entry.files) {
      const auto earlier = std::ranges::find(old->second.files, file.name, &PinnedFile::name);
      if (earlier == old->second.files.end() || *earlier == file ||
          std::ranges::count(found, file.name, &Difference::package) > 0)
        continue;
      found.push_back({.package = file.name,
                       .title = fmt::format("{} {} -> {}", file.name, earlier->version, file.version)});
    }
  }
  return found;
}

Lock with_differences(Lock before, const Lock& after, const std::vector<Difference>& applied) {
  for (const auto& [name, entry] : after.entries) {
    Entry& mixed = before.entries.try_emplace(name, entry).first->second;
    if (std::ranges::count(applied, name, &Difference::entry) > 0) mixed = entry;
    if (applied.empty() || !holds_requirements(name) || mixed.asked != entry.asked) continue;
    for (const PinnedFile& file : entry.files) {
      const auto earlier = std::ranges::find(mixed.files, file.name, &PinnedFile::name);
      if (earlier == mixed.files.end()) {
        mixed.files.push_back(file);
      } else if (std::ranges::count(applied, file.name, &Difference::package) > 0) {
        *earlier = file;
      }
    }
  }
  return before;
}

}  // namespace ww::lock
