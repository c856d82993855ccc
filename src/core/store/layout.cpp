#include "core/store/layout.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>

#include "core/base/error.h"
#include "core/base/folder.h"
#include "core/base/ownership.h"

namespace ww::store {

void Layout::require_cache() const {
  require_room_for_folder(root_, "--cache-dir");
  const auto is_marked = [&] { return fs::exists(in_use_lock()) && fs::exists(tag()); };
  if (is_marked()) return;
  // One that is being made, or that was put together from the entries of another.
  const auto is_part = [&](const fs::path& path) {
    if (path == in_use_lock()) return fs::is_regular_file(path) && fs::is_empty(path);
    const bool is_sharded = path == blobs() || path == results();
    if (!fs::is_directory(path) ||
        (!is_sharded && path != checkouts() && path != locks() && path != scratch()))
      return false;
    return std::ranges::all_of(list_folder(path), [&](const std::string& shard) {
      return is_sharded && shard.size() == 2 && fs::is_directory(path / shard);
    });
  };
  for (const std::string& name : list_folder(root_))
    require_own(
        root_ / name, [&](const fs::path& path) { return is_part(path) || is_marked(); }, "--cache-dir");
}

fs::path Layout::sharded(const char* folder, const Digest& digest) const {
  const std::string name = digest.hex();
  return root_.native() + folder + name.substr(0, 2) + "/" + name;
}

std::vector<Digest> Layout::list(const fs::path& folder) {
  std::vector<Digest> digests;
  for (const std::string& shard : list_folder(folder)) {
    if (!fs::is_directory(folder / shard)) continue;
    for (const std::string& name : list_folder(folder / shard)) {
      if (const std::optional<Digest> digest = Digest::parse(name)) digests.push_back(*digest);
    }
  }
  return digests;
}

void Layout::place(const fs::path& draft, const fs::path& target) {
  if (::rename(draft.c_str(), target.c_str()) == 0) return;
  if (errno == ENOENT) {
    make_folders(target.parent_path());
    if (::rename(draft.c_str(), target.c_str()) == 0) return;
  }
  throw_errno("write", target.native());
}

}  // namespace ww::store
