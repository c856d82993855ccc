#include "formats/wheel/library_view.h"

#include <algorithm>
#include <set>

#include "core/base/folder.h"
#include "core/base/process.h"
#include "core/base/text.h"
#include "formats/elf/loader_config.h"

namespace ww::wheel {
namespace {

struct Node {
  fs::path host;
  const Mount* mount = nullptr;  // null for a folder that only leads to a mount
  fs::file_type type = fs::file_type::not_found;
};

// Without a trailing slash, so the root is empty.
std::string plain(const fs::path& path) {
  std::string text = path.lexically_normal();
  if (text.ends_with('/')) text.pop_back();
  return text;
}

bool is_within(const std::string& path, const std::string& folder) {
  return path == folder || path.starts_with(folder + '/');
}

// The mounts that show `path`: those with the longest path that holds it.
std::vector<const Mount*> mounts_at(const LibraryView& view, const std::string& path) {
  std::vector<const Mount*> found;
  std::size_t longest = 0;
  for (const Mount& mount : view.mounts) {
    const std::string at = plain(mount.path);
    if (!is_within(path, at) || at.size() < longest) continue;
    if (at.size() > longest) found.clear();
    longest = at.size();
    found.push_back(&mount);
  }
  return found;
}

// What `mount` holds at `path`. A symlink on the way there hides it: the host would follow that on its own
// terms.
Node look_in(const Mount& mount, const std::string& path) {
  std::error_code ignored;
  Node node{.host = mount.host, .mount = &mount, .type = fs::status(mount.host, ignored).type()};
  for (const std::string& part : split(path.substr(plain(mount.path).size()), '/')) {
    if (part.empty()) continue;
    if (node.type != fs::file_type::directory) return {};
    node.host /= part;
    node.type = fs::symlink_status(node.host, ignored).type();
  }
  return node.type == fs::file_type::none ? Node{} : node;
}

Node look_at(const LibraryView& view, const std::string& path) {
  for (const Mount* mount : mounts_at(view, path)) {
    if (Node node = look_in(*mount, path); node.type != fs::file_type::not_found) return node;
  }
  const auto leads_to = [&](const Mount& mount) { return is_within(plain(mount.path), path); };
  return std::ranges::any_of(view.mounts, leads_to) ? Node{.type = fs::file_type::directory} : Node{};
}

// `path` with every symlink followed, as the kernel would inside the view.
std::optional<std::string> resolve(const LibraryView& view, const fs::path& path) {
  const auto real =
      resolve_symlinks(path.native(), [&](const std::string& each) -> std::optional<std::string> {
        const Node node = look_at(view, '/' + each);
        if (node.type == fs::file_type::not_found) return std::nullopt;
        return node.type == fs::file_type::symlink ? fs::read_symlink(node.host) : "";
      });
  return real && !real->empty() ? '/' + *real : real;
}

}  // namespace

LibraryView LibraryView::of_host(const std::vector<fs::path>& folders) {
  LibraryView view{.mounts = {{.host = "/", .path = "/"}}};
  for (const fs::path& folder : folders) view.library_path.push_back(fs::absolute(folder));
  for (const std::string& folder : split(host_variable("LD_LIBRARY_PATH").value_or(""), ':')) {
    if (!folder.empty()) view.library_path.push_back(fs::absolute(folder));
  }
  return view;
}

std::optional<FoundFile> LibraryView::find(const fs::path& path) const {
  const auto real = resolve(*this, path);
  if (!real) return std::nullopt;
  const Node node = look_at(*this, *real);
  if (node.type != fs::file_type::regular) return std::nullopt;
  return FoundFile{.host = node.host, .path = *real, .provenance = node.mount->provenance};
}

std::optional<std::string> LibraryView::read(const fs::path& path) const {
  const std::optional<FoundFile> file = find(path);
  return file ? std::optional(read_file(file->host)) : std::nullopt;
}

std::vector<std::string> LibraryView::list(const fs::path& folder) const {
  const auto real = resolve(*this, folder);
  if (!real) return {};
  std::set<std::string> names;
  for (const Mount* mount : mounts_at(*this, *real)) {
    const Node node = look_in(*mount, *real);
    if (node.type != fs::file_type::directory) continue;
    for (std::string& name : list_folder(node.host)) names.insert(std::move(name));
  }
  return {names.begin(), names.end()};
}

std::vector<fs::path> LibraryView::system_folders() const {
  const std::vector<std::string> configured = elf::configured_library_folders(
      {std::bind_front(&LibraryView::read, this), std::bind_front(&LibraryView::list, this)});
  std::vector<fs::path> folders(configured.begin(), configured.end());
  folders.insert(folders.end(), {"/lib64", "/usr/lib64", "/lib", "/usr/lib"});
  return folders;
}

}  // namespace ww::wheel
