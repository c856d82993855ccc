#include "steps/release/own_files.h"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>

#include "core/base/error.h"
#include "core/base/stop_scope.h"
#include "core/base/text.h"

namespace ww::release {

bool FolderView::has_content(const std::string& path, const store::TreeEntry& entry) {
  StopScope::check();
  const fs::path file = folder_ / path;
  const fs::file_status status = fs::symlink_status(file);
  if (entry.is_folder()) return fs::is_directory(status);
  if (entry.is_symlink()) return fs::is_symlink(status) && fs::read_symlink(file) == entry.target;
  if (!fs::is_regular_file(status) || fs::file_size(file) != entry.blob.size) return false;
  if (!digests_.contains(path)) digests_.emplace(path, digest_of_file(file));
  return digests_.at(path) == entry.blob.digest;
}

bool FolderView::has(const std::string& path, const store::TreeEntry& entry) {
  if (!has_content(path, entry)) return false;
  const bool executable =
      (fs::symlink_status(folder_ / path).permissions() & fs::perms::owner_exec) != fs::perms::none;
  return !entry.is_file() || executable == (entry.kind == store::TreeEntry::Kind::executable);
}

store::Tree FolderView::own_part(const std::vector<store::Tree>& records) {
  store::Tree own;
  for (const store::Tree& record : records) {
    for (const auto& [path, entry] : record.entries()) {
      const std::string parent = fs::path(path).parent_path();
      const store::TreeEntry* above = own.find(parent);
      const bool is_reached = parent.empty() || (above != nullptr && above->is_folder());
      if (is_reached && own.find(path) == nullptr && has_content(path, entry)) own.add(path, entry);
    }
  }
  return own;
}

bool FolderView::is_all_in(const store::Tree& own, const std::string& path) const {
  const store::TreeEntry* entry = own.find(path);
  if (!path.empty() && (entry == nullptr || !entry->is_folder())) return entry != nullptr;
  return std::ranges::all_of(list_folder(folder_ / path), [&](const std::string& name) {
    return is_all_in(own, join_names({path, name}, "/"));
  });
}

void remove_own(const fs::path& folder, const store::Tree& own,
                const std::function<bool(const std::string&)>& stays) {
  // Backwards, so that a folder comes after its contents.
  std::for_each(own.entries().rbegin(), own.entries().rend(), [&](const auto& each) {
    const fs::path path = folder / each.first;
    if (!stays(each.first) && std::remove(path.c_str()) != 0 && errno != ENOENT && !each.second.is_folder())
      throw_errno("remove", path.native());
  });
}

void copy_blob(const store::Store& store, const Digest& digest, File& file) {
  constexpr std::size_t most_unsynced = std::size_t{64} << 20U;
  std::size_t unsynced = 0;
  store.read_blob(digest, [&](std::string_view piece) {
    file.write(piece);
    unsynced += piece.size();
    if (unsynced < most_unsynced) return;
    file.sync();
    unsynced = 0;
  });
}

void sync_folder(const fs::path& folder) {
  File(folder, O_RDONLY | O_DIRECTORY).sync();
}

}  // namespace ww::release
