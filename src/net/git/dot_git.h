// A .git folder for builds that ask git about their source.
//
// A repository's own folder will not do: it differs between two clones of a commit, changes with every fetch,
// and holds other branches, hooks and logins. This one is written here, so its bytes follow from the objects
// alone and not from any version of git or zlib. Locks hold digests of it, so its layout must never change.
#pragma once

#include "core/store/store.h"
#include "net/git/reader.h"

namespace ww::git {

struct IndexEntry {
  std::string mode;  // "100644"
  std::string id;
  unsigned stage = 0;  // 1 to 3 in a conflict
  std::string path;

  bool is_submodule() const { return mode == "160000"; }
  bool is_symlink() const { return mode == "120000"; }
};

struct History {
  std::string commit;                            // empty before the first
  std::string branch;                            // "refs/heads/main"; empty if HEAD is detached
  std::optional<std::vector<std::string>> tags;  // all, if they are not chosen
  std::vector<IndexEntry> index;                 // in git's order
  std::size_t short_id_size = 7;
  std::string shallow;  // the file of that name, in a shallow clone
  fs::path checkout;    // its top, if the repository is a user's
};

// The folder has every commit that HEAD or a tag leads to, the folder listings of the last 500, and the files
// of HEAD and of the index. So `describe`, `log`, `status` and `ls-files` work, and `checkout` of an older
// commit does not. The index holds no times: it must be refreshed before `git diff-index` can trust it.
store::Tree make_dot_git(const Reader& git, const History& history, const store::Store& store);

}  // namespace ww::git
