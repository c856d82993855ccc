#include "model/lock/differences.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/text.h"
#include "model/lock/entries.h"

namespace ww::lock {
namespace {

std::string describe_change(const Key& key, const Entry& before, const Entry& after) {
  std::map<std::string, std::string> old = summarize_pins({.entries = {{key, before}}});
  std::vector<std::string> changes;
  for (const auto& [pin, value] : summarize_pins({.entries = {{key, after}}})) {
    if (old[pin] != value && !pin.ends_with(": subject"))
      changes.push_back(fmt::format("{} {} -> {}", pin, old[pin].empty() ? "none" : old[pin].substr(0, 16),
                                    value.substr(0, 16)));
  }
  return changes.empty() ? key.name() : list_some(changes);
}

}  // namespace

std::vector<Difference> differences_between(const Lock& before, const Lock& after,
                                            const std::optional<Key>& except) {
  std::vector<Difference> found;
  for (const auto& [key, entry] : after.entries) {
    const Entry* old = before.find(key);
    const bool is_excepted =
        except && key.owner == except->owner && (key.kind == Kind::source || key.kind == Kind::history);
    if (old == nullptr || *old == entry || old->asked != entry.asked || is_excepted) continue;
    if (key.kind != Kind::requirements) {
      found.push_back({.entry = key, .title = describe_change(key, *old, entry)});
      continue;
    }
    for (const PinnedFile& file : entry.files) {
      const auto earlier = std::ranges::find(old->files, file.name, &PinnedFile::name);
      if (earlier == old->files.end() || *earlier == file || contains(found, file.name, &Difference::package))
        continue;
      found.push_back({.package = file.name,
                       .title = fmt::format("{} {} -> {}", file.name, earlier->version, file.version)});
    }
  }
  return found;
}

Lock with_differences(Lock before, const Lock& after, const std::vector<Difference>& applied) {
  for (const auto& [key, entry] : after.entries) {
    Entry& mixed = before.entries.try_emplace(key, entry).first->second;
    if (contains(applied, key, &Difference::entry)) mixed = entry;
    if (applied.empty() || key.kind != Kind::requirements || mixed.asked != entry.asked) continue;
    for (const PinnedFile& file : entry.files) {
      const auto earlier = std::ranges::find(mixed.files, file.name, &PinnedFile::name);
      if (earlier == mixed.files.end()) {
        mixed.files.push_back(file);
      } else if (contains(applied, file.name, &Difference::package)) {
        *earlier = file;
      }
    }
  }
  return before;
}

}  // namespace ww::lock
