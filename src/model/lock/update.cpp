#include "model/lock/update.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/error.h"
#include "core/base/ownership.h"
#include "core/base/text.h"
#include "model/lock/downloads.h"
#include "model/lock/entries.h"

namespace ww::lock {
namespace {

std::optional<Lock> load_if_sound(const fs::path& path) try { return load_lock(path); } catch (const Error&) {
  return std::nullopt;
}

bool holds(const Lock& lock, const std::string& name, const Entry& entry) {
  const auto found = lock.entries.find(name);
  return found != lock.entries.end() && found->second == entry;
}

}  // namespace

bool is_lock_file(const fs::path& path) {
  return contains(head_of(path), "# Written by wheelworks; commit it.");
}

Lock load_lock_to_replace(const fs::path& path) {
  if (std::optional<Lock> lock = load_if_sound(path)) return std::move(*lock);
  require_own(fs::weakly_canonical(path), is_lock_file, "--lock");
  return {};
}

bool is_pinned_by_url(const std::string& name, const Entry& entry) {
  const std::optional<DownloadName> download = DownloadName::parse(name);
  return download ? download->kind == DownloadName::Kind::file : PinnedArchive::is_of_url(entry);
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
    for (const auto& [name, old] : before.entries) {
      if (std::ranges::any_of(old.files, is_replaced)) holders.push_back('"' + name + '"');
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
  Lock merged = load_lock_to_replace(path);
  for (const auto& [name, entry] : before.entries) {
    if (!after.entries.contains(name) && holds(merged, name, entry)) merged.entries.erase(name);
  }
  for (const auto& [name, entry] : after.entries) {
    if (!holds(before, name, entry) || !merged.entries.contains(name)) merged.entries[name] = entry;
  }
  write_file_atomically(file, format_readable_lock(merged));
}

}  // namespace ww::lock
