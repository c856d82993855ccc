// A repository's objects as one pack, for scripts that clone it.
//
// git writes other bytes for the same objects from one version to the next, so no lock holds a pack's digest.
// It is named after the ids that it holds, and git checks each object against its id.
#pragma once

#include "fetch/fetcher.h"

namespace ww::git {

// Ids by full name. "HEAD" has a branch's full name, or an id.
using Refs = std::map<std::string, std::string>;

class Pack {
 public:
  // `urls` is empty if they are not known, and only the cache and the mirrors can then have it.
  Pack(const fetch::Fetcher& fetcher, const std::string& name, std::vector<std::string> urls, Refs refs);

  // The branches and tags that the repository has now. Throws Fault::unreachable.
  static Refs fetch_refs(const fetch::Fetcher& fetcher, const std::string& url,
                         const fetch::Observer& observer, const Cancellation& cancel);

  // What mirrors know it by.
  const std::string& file_name() const { return file_name_; }
  // The id of the default branch's commit.
  std::string head() const;
  std::optional<store::Blob> cached_file() const;
  // A tree that can serve as a repository's `objects`: from the cache, a mirror or else the repository. It
  // may lack a branch that has since been deleted, but never HEAD or a tag. Throws Fault::unreachable.
  Digest obtain(const fetch::Observer& observer, const Cancellation& cancel) const;

 private:
  std::optional<Digest> cached_tree() const;
  bool take_from_mirror(const fs::path& repository, const fetch::Observer& observer,
                        const Cancellation& cancel) const;
  void take_from_repository(const fs::path& folder, const fetch::Observer& observer,
                            const Cancellation& cancel) const;
  bool is_essential(const std::string& ref) const;

  const fetch::Fetcher& fetcher_;
  std::vector<std::string> urls_;
  Refs refs_;
  std::string file_name_;
};

// A bare repository of the run's own, which none of the user's settings reach.
class ScratchRepository {
 public:
  ScratchRepository(const store::Store& store, const Cancellation& cancel);

  void add_objects(const fs::path& folder) const;
  // Those of `refs` whose objects it has.
  void set_refs(const Refs& refs, const Cancellation& cancel) const;
  // Those of `ids` that it does not have.
  std::set<std::string> lacking(const std::set<std::string>& ids, const Cancellation& cancel) const;
  // One exchange of git's protocol for HTTP. Without a `request`, the greeting.
  void upload_pack(const std::optional<std::string>& request, bool version_2, const ByteSink& sink,
                   const Cancellation& cancel) const;

 private:
  TempFolder folder_;
};

}  // namespace ww::git
