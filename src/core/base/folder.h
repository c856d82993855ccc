// Making, listing and removing folders.
#pragma once

#include <string>
#include <vector>

#include "core/base/file.h"

namespace ww {

// Makes the folder and its parents, and returns it.
fs::path make_folders(const fs::path& path);

// The names in a folder, sorted by bytes. A missing folder has none.
std::vector<std::string> list_folder(const fs::path& path);

// Removes whatever is at `path`, read-only folders included. Never follows a symlink.
void remove_tree(const fs::path& path);

// Given a path, nothing if it does not exist, the target of a symlink, or "" for anything else.
using ReadLink = std::function<std::optional<std::string>(const std::string& path)>;
// Follows the symlinks in `path` as the kernel would, in a file system that `read_link` describes. The
// result, and each path that `read_link` gets, is relative to its root. Nothing if the path dangles or loops.
std::optional<std::string> resolve_symlinks(std::string_view path, const ReadLink& read_link);

// A private folder that is removed with all it holds.
class TempFolder {
 public:
  explicit TempFolder(const fs::path& parent = fs::temp_directory_path());
  TempFolder(TempFolder&& other) noexcept : path_(std::exchange(other.path_, {})) {}
  TempFolder& operator=(TempFolder&&) = delete;
  ~TempFolder();

  const fs::path& path() const { return path_; }
  fs::path operator/(const fs::path& name) const { return path_ / name; }

 private:
  fs::path path_;
};

}  // namespace ww
