// A commit with its submodules as one tar, which can be pinned and mirrored like any download.
#pragma once

#include "net/fetch/fetcher.h"
#include "net/git/repository.h"

namespace ww::git {

struct GitCommit {
  std::vector<std::string> urls;
  std::string id;
  bool submodules = true;
};

// Files are as they were committed: no attribute, filter or setting of the host changes them, so the same
// commit always gives the same bytes.
fetch::Fetched snapshot_commit(const fetch::Fetcher& fetcher, const GitCommit& commit,
                               const fetch::Observer& observer, const Cancellation& cancel);

// Gives the names of the tags to keep of one repository. `folder` is empty, or a submodule's with its slash.
using ChooseTags = std::function<std::vector<std::string>(
    const GitRepository& repository, const std::string& commit, const std::string& folder)>;

// The .git folders that belong to such a snapshot (see git/dot_git.h), as a tar of their own.
fetch::Fetched snapshot_history(const fetch::Fetcher& fetcher, const GitCommit& commit,
                                const ChooseTags& choose_tags, const fetch::Observer& observer,
                                const Cancellation& cancel);

// A submodule's URL, which may be relative to its parent's.
std::string submodule_url(std::string parent, std::string_view url);

}  // namespace ww::git
