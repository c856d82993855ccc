// A repository's objects as one pack, for scripts that clone it.
//
// git writes other bytes for the same objects from one version to the next, so no lock holds a pack's digest.
// A pack is named after the ids that it holds, and git checks each object against its id.
#pragma once

#include "core/store/store.h"
#include "net/fetch/fetcher.h"
#include "net/git/refs.h"

namespace ww::git {

// A bare repository of the run's own, which none of the user's settings reach. It gathers objects, and serves
// them to a script's git.

class ScratchRepository {
 public:
  ScratchRepository(const store::Store& store, const Cancellation& cancel);

  // Borrows the objects of a folder that is laid out as a repository's `objects`.
  void add_objects(const fs::path& folder) const;
  // The same for a bare repository, whose history may be cut short.
  void add_repository(const fs::path& folder) const;
  // Returns false, and adds nothing, if the pack is damaged or lacks objects that its own refer to.
  bool add_pack(const fs::path& file, const Cancellation& cancel) const;
  // Makes the annotated tags again whose text `refs` holds, as far as their commits are here.
  void restore_tags(const Refs& refs, const Cancellation& cancel) const;

  // Where add_pack() puts a pack and its index.
  fs::path packs() const { return folder_ / "objects/pack"; }
  // Those of `ids` that it does not have.
  std::set<std::string> lacking(const std::set<std::string>& ids, const Cancellation& cancel) const;
  // Writes one pack with all that `ids` lead to, and its index, into `folder`.
  void write_pack(const std::set<std::string>& ids, const fs::path& folder, const Cancellation& cancel) const;

  // The refs are listed even if their objects are not here.
  void set_refs(const Refs& refs) const;
  // One exchange of git's protocol for HTTP. Without a `request`, the greeting. The client hears of its own
  // mistakes in the protocol itself. Returns false if the fault was ours.
  bool upload_pack(const std::optional<std::string>& request, bool version_2, const ByteSink& sink,
                   const Cancellation& cancel) const;

 private:
  TempFolder folder_;
};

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
