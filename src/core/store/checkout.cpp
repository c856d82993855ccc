// Turning a tree into a folder.
//
// A shared checkout is not synced. Its seal names the boot in which its contents were last known to be right,
// so after a power cut it is read once in full. So is any file whose change time is later than the seal's: a
// writer can put back a file's size and modification time, but not that.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "core/base/error.h"
#include "core/base/host.h"
#include "core/base/parallel.h"
#include "core/base/stop_scope.h"
#include "core/store/store.h"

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
  StopScope::check();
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

bool has_right_shape(const struct stat& status, const TreeEntry& entry) {
  if (status.st_mtime != time_of(entry)) return false;
  if (entry.is_symlink()) return S_ISLNK(status.st_mode);
  if (entry.is_folder()) return S_ISDIR(status.st_mode);
  return status.st_mode == (S_IFREG | mode_of(entry)) && std::cmp_equal(status.st_size, entry.blob.size);
}

bool has_right_content(const Tree& tree, const fs::path& files, const std::string& path,
                       const TreeEntry& entry) {
  if (entry.is_symlink()) return fs::read_symlink(files / path) == entry.target;
  if (entry.is_file()) return digest_of_file(files / path) == entry.blob.digest;
  return std::ranges::all_of(list_folder(files / path), [&](const std::string& name) {
    return tree.find((path / fs::path(name)).lexically_normal().native()) != nullptr;
  });
}

bool is_sound(const Tree& tree, const fs::path& home) {
  const fs::path files = home / Layout::checkout_files;
  const Fd root(::open(files.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  const auto changed = [](const struct stat& status) {
    return std::pair(status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
  };
  struct stat seal{};
  if (read_file_if_present(home / seal_file) == this_boot()) ::stat((home / seal_file).c_str(), &seal);
  bool was_read = false;
  const auto is_right = [&](const std::string& path, const TreeEntry& entry) {
    StopScope::check();
    struct stat status{};
    if (::fstatat(root.get(), path.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0 ||
        !has_right_shape(status, entry))
      return false;
    if (changed(status) <= changed(seal)) return true;
    was_read = true;
    return has_right_content(tree, files, path, entry);
  };
  if (!root || !is_right(".", TreeEntry::folder())) return false;
  if (!std::ranges::all_of(tree.entries(),
                           [&](const auto& each) { return is_right(each.first, each.second); }))
    return false;
  if (was_read) write_file(home / seal_file, this_boot());
  return true;
}

}  // namespace

void Store::copy_tree(const Tree& tree, const fs::path& folder) const {
  const StopScope scope(cancel_);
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
  for (const auto& [path, entry] : tree.entries()) bytes_added_ += entry.blob.size;
}

fs::path Store::checkout_for_run(const Digest& tree) const {
  const fs::path home = run_folder("checkouts") / tree.hex();
  const FileLock turn = FileLock::acquire(home.native() + ".turn", FileLock::Mode::exclusive, cancel_);
  if (fs::exists(home)) return home;
  const TempFolder draft = temp_folder();
  copy_tree(read_tree(tree), draft / "files");
  fs::rename(draft / "files", home);
  return home;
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
