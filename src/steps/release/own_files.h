// Telling which files of a folder are still as a record says that we wrote them, and changing only those.
#pragma once

#include "core/store/store.h"

namespace ww::release {

// Looks at a folder of the user's. It reads each file once at most, and follows no symlink inside.
class FolderView {
 public:
  explicit FolderView(fs::path folder) : folder_(std::move(folder)) {}

  // Whether `path` has the entry's kind and content. Its parents must be known to be folders.
  bool has_content(const std::string& path, const store::TreeEntry& entry);
  // Its exec bit too.
  bool has(const std::string& path, const store::TreeEntry& entry);

  // The entries of these records that are still there.
  store::Tree own_part(const std::vector<store::Tree>& records);
  // Whether `own` has all that stands at and below `path`, which is "" for the whole folder.
  bool is_all_in(const store::Tree& own, const std::string& path) const;

 private:
  fs::path folder_;
  std::map<std::string, Digest> digests_;
};

// Removes the entries of `own` that `stays` does not name. A folder that still holds something stays too.
void remove_own(const fs::path& folder, const store::Tree& own,
                const std::function<bool(const std::string&)>& stays);

// Copies a blob, checking it. It syncs on the way, since one long sync at the end could not be stopped.
void copy_blob(const store::Store& store, const Digest& digest, File& file);

void sync_folder(const fs::path& folder);

}  // namespace ww::release
