// The one rule for every place that a user can point us at: replace or remove only what the files there show
// to be ours. Names that start with ".wheelworks-" are ours everywhere.
#pragma once

#include <functional>
#include <string_view>

#include "core/base/file.h"

namespace ww {

// Whether what stands at a path is ours, judged by itself or by what lies beside it.
using Proof = std::function<bool(const fs::path&)>;

// Throws Fault::input if something stands at `path` that `proof` does not vouch for. `option` is what the
// user would change to go elsewhere: "--out".
void require_own(const fs::path& path, const Proof& proof, std::string_view option);

// Throws Fault::input if a folder cannot be made at `path`, because a file stands there or above it.
void require_room_for_folder(const fs::path& path, std::string_view option);

// The first bytes of a regular file, where a signature would be. Empty for anything else, a symlink too.
std::string head_of(const fs::path& path, std::size_t size = 4096);

bool is_reserved_name(std::string_view name);

// Whether the folder has the .gitignore that ignore_in_git() writes.
bool ignores_itself(const fs::path& folder);
// Whether it does, or is missing, or holds only such folders and what `proof` vouches for.
bool is_dedicated(const fs::path& folder, const Proof& proof = {});
// Makes the folder, and has git ignore it if it is dedicated. In any other, that would hide the user's files.
void ignore_in_git(const fs::path& folder, const Proof& proof = {});

// Keeps other runs from changing our files in a folder. It leaves no file behind.
class FolderTurn {
 public:
  explicit FolderTurn(const fs::path& folder);
  ~FolderTurn();

 private:
  fs::path path_;
  std::optional<File> file_;
};

}  // namespace ww
