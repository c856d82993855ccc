// A repository's objects as one pack, for scripts that clone it.
//
// git writes other bytes for the same objects from one version to the next, so no lock holds a pack's digest.
// A pack is named after the ids that it holds, and git checks each object against its id.
#pragma once

#include "net/fetch/fetcher.h"
#include "net/git/refs.h"
#include "net/git/scratch_repository.h"

namespace ww::git {

// Where a script clones from.
struct Origin {
  std::string url;
  std::string authorization;  // the script's own login, which goes to no mirror
};

class Pack {
 public:
  // Without an `origin`, only the cache and the mirrors can have it.
  Pack(const fetch::Fetcher& fetcher, const std::string& name, std::optional<Origin> origin, Refs refs);

  // What mirrors know it by.
  const std::string& file_name() const { return file_name_; }
  // The id of the default branch's commit, or else any of its ids.
  std::string head() const;
  std::optional<store::Blob> cached_file() const;
  // A tree that can serve as a repository's `objects`: from the cache, a mirror or else the repository. It
  // lacks what those no longer have, which matters only to a script that asks for it. Throws
  // Fault::unreachable if they have nothing, or if a fault may be why they lack some.
  Digest obtain(const fetch::Observer& observer, const Cancellation& cancel) const;

 private:
  Digest key(bool is_whole) const;
  bool take_from_mirror(const ScratchRepository& gathered, const fetch::Observer& observer,
                        const Cancellation& cancel) const;
  Digest store_pack(const ScratchRepository& gathered, const Cancellation& cancel) const;
  Digest store_folder(const fs::path& packs, bool is_whole) const;

  const fetch::Fetcher& fetcher_;
  std::optional<Origin> origin_;
  Refs refs_;
  std::set<std::string> ids_;
  std::string file_name_;
};

}  // namespace ww::git
