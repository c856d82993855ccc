// Turning a tree into a folder.
//
// A shared checkout is not synced. Its seal names the boot in which its contents were last known to be right,
// so after a power cut it is read once in full. Within one boot, any write shows in a size or a time.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.h"
#include "base/host.h"
#include "base/parallel.h"
#include "store/store.h"

namespace ww::store {
namespace {

constexpr const char* seal_file = "seal";

const std::string& this_boot() {
  static const std::string id =
      read_file_if_present("/proc/sys/kernel/random/boot_id").value_or(unique_name());
  return id;
}

// Two seconds apart, which even the coarsest file system tells apart.
std::int64_t time_of(const TreeEntry& entry) {
  return fixed_time + (std::int64_t{2} * entry.generation);
}

void set_time(const fs::path& path, const TreeEntry& entry) {
  const std::array<timespec, 2> times{{{.tv_sec = time_of(entry)}, {.tv_sec = time_of(entry)}}};
  if (::utimensat(AT_FDCWD, path.c_str(), times.data(), AT_SYMLINK_NOFOLLOW) != 0) {
    throw_errno("set the time of", path.native());
  }
}

mode_t mode_of(const TreeEntry& entry) {
  return entry.kind == TreeEntry::Kind::file ? 0644 : 0755;
}

void make_plain_folder(const fs::path& path) {
  if (::mkdir(path.c_str(), 0755) != 0 && !fs::is_directory(fs::symlink_status(path))) {
    throw_errno("make the folder", path.native());
  }
  fs::permissions(path, static_cast<fs::perms>(0755));
}

void write_leaf(const Store& store, const TreeEntry& entry, const fs::path& path) {
  if (entry.is_symlink()) {
    if (::symlink(entry.target.c_str(), path.c_str()) != 0) throw_errno("write", path.native());
  } else {
    File file(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW, mode_of(entry));
    store.read_blob(entry.blob.digest, [&](std::string_view piece) { file.write(piece); });
    file.set_mode(mode_of(entry));
    file.close();
  }
  set_time(path, entry);
}

bool looks_untouched(int root, const char* path, const TreeEntry& entry) {
  struct stat status{};
  if (::fstatat(root, path, &status, AT_SYMLINK_NOFOLLOW) != 0 || status.st_mtime != time_of(entry))
    return false;
  if (entry.is_symlink()) return S_ISLNK(status.st_mode);
  if (entry.is_folder()) return S_ISDIR(status.st_mode);
  return status.st_mode == (S_IFREG | mode_of(entry)) && std::cmp_equal(status.st_size, entry.blob.size);
}

bool is_sound(const Tree& tree, const fs::path& home) {
  const fs::path files = home / Layout::checkout_files;
  const Fd root(::open(files.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (!root || !looks_untouched(root.get(), ".", TreeEntry::folder())) return false;
  const bool sealed = read_file_if_present(home / seal_file) == this_boot();
  for (const auto& [path, entry] : tree.entries()) {
    if (!looks_untouched(root.get(), path.c_str(), entry)) return false;
    if (!sealed && entry.is_file() && digest_of_file(files / path) != entry.blob.digest) return false;
  }
  if (!sealed) write_file(home / seal_file, this_boot());
  return true;
}

}  // namespace

void Store::copy_tree(const Tree& tree, const fs::path& folder) const {
  make_folders(folder.parent_path());
  std::vector<fs::path> folders{folder};
  std::vector<const Tree::Entries::value_type*> leaves;
  for (const auto& each : tree.entries()) {
    if (each.second.is_folder()) {
      folders.push_back(folder / each.first);
    } else {
      leaves.push_back(&each);
    }
  }
  for (const fs::path& path : folders) make_plain_folder(path);
  // Neighbours share a folder, and so its lock in the kernel: give each thread a run of them.
  constexpr std::size_t run_length = 128;
  parallel_for(
      (leaves.size() + run_length - 1) / run_length, std::min(usable_cores(), 8U), [&](std::size_t run) {
        cancel_.check();
        for (std::size_t i = run * run_length; i < std::min(leaves.size(), (run + 1) * run_length); ++i) {
          write_leaf(*this, leaves[i]->second, folder / leaves[i]->first);
        }
      });
  for (const fs::path& path : folders) set_time(path, TreeEntry::folder());
}

void Store::make_checkout(const Tree& tree, const fs::path& home) const {
  const TempFolder draft = temp_folder();
  copy_tree(tree, draft / "new" / Layout::checkout_files);
  write_file(draft / "new" / seal_file, this_boot());
  if (fs::exists(fs::symlink_status(home))) fs::rename(home, draft / "damaged");
  fs::rename(draft / "new", home);
}

fs::path Store::checkout(const Digest& tree) const {
  const auto known = [&]() -> std::optional<fs::path> {
    const std::scoped_lock guard(mutex_);
    const auto found = sound_checkouts_.find(tree);
    return found == sound_checkouts_.end() ? std::nullopt : std::optional(found->second);
  };
  if (const std::optional<fs::path> path = known()) return *path;
  const FileLock turn = lock(Digest::of("checkout " + tree.hex()), cancel_);
  if (const std::optional<fs::path> path = known()) return *path;

  const fs::path home = layout_.checkouts() / tree.hex();
  const Tree contents = read_tree(tree);
  if (!is_sound(contents, home)) make_checkout(contents, home);
  const std::scoped_lock guard(mutex_);
  return sound_checkouts_[tree] = home / Layout::checkout_files;
}

}  // namespace ww::store
