#include "core/base/folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "core/base/error.h"
#include "core/base/log.h"
#include "core/base/stop_scope.h"
#include "core/base/text.h"

namespace ww {
namespace {

struct CloseFolder {
  void operator()(DIR* folder) const { ::closedir(folder); }
};
using OpenFolder = std::unique_ptr<DIR, CloseFolder>;

std::vector<std::string> names_in(DIR* folder) {
  std::vector<std::string> names;
  while (const dirent* entry = ::readdir(folder)) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  return names;
}

// Works from descriptors, because a build can leave paths longer than PATH_MAX.
void remove_at(int parent, const std::string& name, const fs::path& root) {
  StopScope::check_while_tidying();
  if (::unlinkat(parent, name.c_str(), 0) == 0 || errno == ENOENT) return;
  if (errno != EISDIR) throw_errno("remove", (root / name).native());
  if (::unlinkat(parent, name.c_str(), AT_REMOVEDIR) == 0) return;
  ::fchmodat(parent, name.c_str(), 0700, 0);
  const int fd = ::openat(parent, name.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (fd < 0 && errno == ENOENT) return;
  const OpenFolder folder(fd < 0 ? nullptr : ::fdopendir(fd));
  if (!folder) throw_errno("remove", (root / name).native());
  const fs::path here = root / name;
  for (const std::string& child : names_in(folder.get())) remove_at(fd, child, here);
  if (::unlinkat(parent, name.c_str(), AT_REMOVEDIR) != 0 && errno != ENOENT) {
    throw_errno("remove", here.native());
  }
}

}  // namespace

fs::path make_folders(const fs::path& path) {
  std::error_code error;
  if (!path.empty()) fs::create_directories(path, error);
  errno = error.value();
  if (error) throw_errno("make the folder", path.native());
  return path;
}

std::vector<std::string> list_folder(const fs::path& path) {
  const OpenFolder folder(::opendir(path.c_str()));
  if (!folder && errno == ENOENT) return {};
  if (!folder) throw_errno("list", path.native());
  std::vector<std::string> names = names_in(folder.get());
  std::sort(names.begin(), names.end());
  return names;
}

void remove_tree(const fs::path& path) {
  remove_at(AT_FDCWD, path.native(), {});
}

std::optional<std::string> resolve_symlinks(std::string_view path, const ReadLink& read_link) {
  std::vector<std::string> pending = split(path, '/');
  std::vector<std::string> reached;
  for (int links_left = 40; !pending.empty();) {
    const std::string part = std::move(pending.front());
    pending.erase(pending.begin());
    if (part == ".." && !reached.empty()) reached.pop_back();
    if (part.empty() || part == "." || part == "..") continue;
    reached.push_back(part);
    const std::optional<std::string> target = read_link(join(reached, "/"));
    if (!target) return std::nullopt;
    if (target->empty()) continue;
    if (links_left-- == 0) return std::nullopt;
    reached.resize(target->starts_with('/') ? 0 : reached.size() - 1);
    const std::vector<std::string> parts = split(*target, '/');
    pending.insert(pending.begin(), parts.begin(), parts.end());
  }
  return join(reached, "/");
}

TempFolder::TempFolder(const fs::path& parent) : path_(parent / ("ww-" + unique_name())) {
  if (::mkdir(path_.c_str(), 0700) != 0) throw_errno("make a folder in", parent.native());
}

TempFolder::~TempFolder() {
  if (!path_.empty()) try_or_log([&] { remove_tree(path_); });
}

}  // namespace ww
