// Which files of a local folder count as its source, and what must be said of those that do not.
#pragma once

#include <sys/stat.h>

#include <set>
#include <string>
#include <vector>

#include "core/base/cancellation.h"
#include "core/base/file.h"
#include "core/engine/findings.h"

namespace ww::source {

// A folder that wheelworks writes in. What git tracks there is source all the same.
struct OutputFolder {
  fs::path path;              // absolute
  bool is_dedicated = false;  // it holds nothing else
  // Otherwise, what is ours in it.
  std::vector<std::string> patterns;  // see patterns.h
  std::set<std::string> files;

  bool operator==(const OutputFolder&) const = default;
};

// What wheelworks itself reads or writes.
struct OwnFiles {
  std::vector<fs::path> files;  // absolute; left out even if git tracks them
  std::vector<OutputFolder> folders;

  bool operator==(const OwnFiles&) const = default;
};

struct Selection {
  fs::path folder;
  std::string subdir;                // of the project
  std::vector<std::string> include;  // see patterns.h; a bare `*` takes no leftovers or clutter
  std::vector<std::string> exclude;
  OwnFiles own_files;
  bool script_goes_by_times = false;
  std::optional<std::set<std::string>> digests;  // in a rebuild, its digest_of_source() must be one of these

  bool operator==(const Selection&) const = default;
};

// What tells that a file is unchanged without reading it. Nobody can set the change time back.
struct Stamp {
  std::int64_t mode = 0;  // 0 if the file is gone
  std::int64_t size = 0;
  std::uint64_t inode = 0;
  std::int64_t modified = 0;  // nanoseconds
  std::int64_t changed = 0;

  static Stamp of(const struct stat& status);
  std::string_view bytes() const { return {reinterpret_cast<const char*>(this), sizeof *this}; }
  bool operator==(const Stamp&) const = default;
};

// Outside a checkout every file is untracked.
enum class Tracking : char { tracked = 't', untracked = 'u', ignored = 'i' };

struct ListedFile {
  std::string path;
  Tracking tracking = Tracking::untracked;
  bool is_followed = false;  // a symlink that leaves the folder, and stands for the file that it leads to
  Stamp stamp;

  bool operator==(const ListedFile&) const = default;
};

struct SourceListing {
  std::vector<ListedFile> files;          // sorted; a folder is listed only if it is empty
  std::vector<std::string> repositories;  // the folders that git was asked about; "" is the folder itself
  std::vector<std::string> followed;      // symlinks that were replaced by what they lead to
  engine::Findings warnings;

  // Of the files, their stamps, and what git has staged.
  Digest digest;
};

SourceListing list_source(const Selection& selection, const Cancellation& cancel);

// Removes the paths that the selection leaves out even if git tracks them.
void drop_excluded(const Selection& selection, std::vector<std::string>& paths);

// Whether a symlink at `path` leads out of its tree, if only on the way.
bool leaves_tree(const std::string& path, const fs::path& target);

// Calls `action` for each index, on several threads.
void in_batches(std::size_t count, const std::function<void(std::size_t)>& action);

}  // namespace ww::source
