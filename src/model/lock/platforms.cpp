#include "model/lock/platforms.h"

#include <set>
#include <string>

#include "core/base/host.h"

namespace ww::lock {
namespace {

struct EntryPlatform {
  std::string architecture;
  std::string target;
  bool is_for_host = false;  // a part of an image that runs on the host, whatever the wheel is for

  auto operator<=>(const EntryPlatform&) const = default;
};

EntryPlatform platform_of(const Key& key) {
  static const std::set<std::string> host_parts{"system", "shell", "toolchain", "tools", "git", "ccache"};
  return {key.architecture, key.target, key.kind == Kind::image && host_parts.contains(key.purpose)};
}

}  // namespace

Lock of_other_platforms(const Lock& saved, const Lock& used) {
  if (saved.find({Kind::all_platforms}) != nullptr && used.find({Kind::all_platforms}) == nullptr)
    return saved;
  std::set<EntryPlatform> seen{{}, {host_architecture(), "", false}, {host_architecture(), "", true}};
  for (const auto& [key, entry] : used.entries) seen.insert(platform_of(key));
  Lock others;
  bool has_other_wheels = false;
  for (const auto& [key, entry] : saved.entries) {
    if (seen.contains(platform_of(key))) continue;
    others.entries[key] = entry;
    has_other_wheels = has_other_wheels || !platform_of(key).is_for_host;
  }
  if (!has_other_wheels) return others;
  // These name no platform, but their step or matrix record may exist only on one of the others.
  for (const auto& [key, entry] : saved.entries) {
    if (used.entries.contains(key) || (key.kind != Kind::step && key.owner.empty())) continue;
    others.entries[key] = entry;
    for (const Key& listed : entry.downloads) {
      if (const Entry* download = saved.find(listed)) others.entries[listed] = *download;
    }
  }
  return others;
}

}  // namespace ww::lock
