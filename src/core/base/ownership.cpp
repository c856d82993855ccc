#include "core/base/ownership.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <thread>

#include "core/base/error.h"
#include "core/base/folder.h"
#include "core/base/stop_scope.h"

namespace ww {
namespace {

constexpr std::string_view ignore_all = "# Made by wheelworks, whose output this folder holds.\n*\n";

bool stands(const fs::path& path) {
  std::error_code unreachable;
  return fs::exists(fs::symlink_status(path, unreachable));
}

bool is_file_at(const File& file, const fs::path& path) {
  struct stat opened{};
  struct stat named{};
  return ::fstat(file.fd(), &opened) == 0 && ::lstat(path.c_str(), &named) == 0 &&
         opened.st_ino == named.st_ino;
}

}  // namespace

void require_own(const fs::path& path, const Proof& proof, std::string_view option) {
  // Another run may remove its own file while the proof is read.
  if (!stands(path) || proof(path) || !stands(path)) return;
  throw Error(Fault::input,
              fmt::format("{} is in the way: wheelworks did not write it, or it has been changed since",
                          path.native()),
              fmt::format("move it away, or choose another place with {}", option));
}

void require_room_for_folder(const fs::path& path, std::string_view option) {
  fs::path nearest = path;
  while (nearest.has_relative_path() && !stands(nearest)) nearest = nearest.parent_path();
  std::error_code unreachable;
  require_own(nearest, [&](const fs::path& it) { return fs::is_directory(it, unreachable); }, option);
}

std::string head_of(const fs::path& path, std::size_t size) {
  const Fd fd(::open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  std::string head(size, '\0');
  // Unlike read(), it takes nothing out of a pipe.
  head.resize(static_cast<std::size_t>(std::max<ssize_t>(::pread(fd.get(), head.data(), size, 0), 0)));
  return head;
}

bool is_reserved_name(std::string_view name) {
  return name.starts_with(".wheelworks-");
}

bool ignores_itself(const fs::path& folder) {
  return head_of(folder / ".gitignore", ignore_all.size() + 1) == ignore_all;
}

bool is_dedicated(const fs::path& folder, const Proof& proof) {
  if (ignores_itself(folder) || !stands(folder)) return true;
  if (::access((folder / ".").c_str(), R_OK) != 0) return false;
  return std::ranges::all_of(list_folder(folder), [&](const std::string& name) {
    return is_reserved_name(name) || ignores_itself(folder / name) || (proof && proof(folder / name));
  });
}

void ignore_in_git(const fs::path& folder, const Proof& proof) {
  if (!stands(folder / ".gitignore") && is_dedicated(make_folders(folder), proof))
    write_file_atomically(folder / ".gitignore", ignore_all);
}

// Not a lock on the folder itself, which NFS does not share, and which a user's `flock .` may hold.
FolderTurn::FolderTurn(const fs::path& folder) : path_(folder / ".wheelworks-turn.tmp") {
  while (true) {
    const File& file = file_.emplace(path_, O_RDWR | O_CREAT | O_NOFOLLOW);
    // The folder may be shared with other users.
    ::fchmod(file.fd(), 0666);
    while (::flock(file.fd(), LOCK_EX | LOCK_NB) != 0) {
      if (errno != EWOULDBLOCK && errno != EINTR) throw_errno("lock", path_.native());
      StopScope::check();
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
    // Otherwise the last holder has removed the file that we waited on.
    if (is_file_at(file, path_)) return;
  }
}

FolderTurn::~FolderTurn() {
  ::unlink(path_.c_str());
}

}  // namespace ww
