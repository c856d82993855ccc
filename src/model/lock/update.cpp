#include "model/lock/update.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <string>

#include "core/base/error.h"
#include "core/base/host.h"
#include "core/base/ownership.h"
#include "core/base/text.h"
#include "model/lock/downloads.h"
#include "model/lock/entries.h"

namespace ww::lock {
namespace {

bool holds(const Lock& lock, const Key& key, const Entry& entry) {
  return lock.entries.contains(key) && lock.entries.at(key) == entry;
}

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

bool is_lock_file(const fs::path& path) {
  return contains(head_of(path), "# Written by wheelworks; commit it.");
}

bool is_pinned_by_url(const Key& key, const Entry& entry) {
  return key.kind == Kind::download || PinnedArchive::is_of_url(entry);
}

Lock kept_by_upgrade(const Lock& lock) {
  Lock kept = scripts_url_pins(lock);
  for (const auto& pin : lock.entries) {
    if (PinnedArchive::is_of_url(pin.second)) kept.entries.insert(pin);
  }
  return kept;
}

void refuse_replaced_packages(const Lock& before, const Entry& entry) {
  // Another URL may give another file under the same name.
  if (PinnedArchive::is_of_url(entry)) return;
  for (const PinnedFile& file : entry.files) {
    // A commit's files and history are packed here, and differ with the recipe's options.
    if (file.file.ends_with(".tar")) continue;
    const auto is_replaced = [&](const PinnedFile& old) {
      return !old.version.empty() && old.file == file.file && old.sha256 != file.sha256;
    };
    std::vector<std::string> holders;
    for (const auto& [key, old] : before.entries) {
      if (std::ranges::any_of(old.files, is_replaced)) holders.push_back(format_key(key));
    }
    if (holders.empty()) continue;
    throw Error(Fault::unreachable,
                fmt::format("the index now has other bytes for {} than the lock pins", file.file),
                "if you trust the new file, delete from the lock: " + join(holders, ", "));
  }
}

void update_lock(const fs::path& path, const Lock& before, const Lock& after) {
  const fs::path file = fs::weakly_canonical(fs::absolute(path));
  const FolderTurn turn(file.parent_path());
  Lock merged = load_lock(path);
  for (const auto& [key, entry] : before.entries) {
    if (!after.entries.contains(key) && holds(merged, key, entry)) merged.entries.erase(key);
  }
  for (const auto& [key, entry] : after.entries) {
    if (!holds(before, key, entry) || !merged.entries.contains(key)) merged.entries[key] = entry;
  }
  write_file_atomically(file, format_readable_lock(merged));
}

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
