// `git clone` and its kin. A repository is pinned by the commits of its branches and tags, and the host's git
// serves those, so that any depth, filter and version of the protocol works.
#pragma once

#include "git/packs.h"
#include "pinning/recording.h"

namespace ww::pinning {

// For the entry of a repository or a commit.
git::Pack pack_of(const fetch::Fetcher& fetcher, const lock::DownloadName& name, const lock::Entry& entry,
                  const std::optional<std::string>& url);

class Repositories {
 public:
  explicit Repositories(Recording& recording) : recording_(recording) {}

  // Nothing if the request is not git's.
  std::optional<proxy::Reply> answer(const proxy::Request& request, const Cancellation& cancel);

 private:
  using FindRefs = std::function<git::Refs(const fetch::Observer&)>;

  // Null if the repository could not be had.
  const git::ScratchRepository* open(const std::string& url, const Cancellation& cancel);
  // Returns the entry, once its objects are in `repository`.
  lock::Entry add(const git::ScratchRepository& repository, const lock::DownloadName& name,
                  const std::string& url, const FindRefs& find_refs, const Cancellation& cancel);

  Recording& recording_;
  std::mutex mutex_;
  std::map<std::string, std::unique_ptr<git::ScratchRepository>> by_url_;
};

}  // namespace ww::pinning
