// A bare repository of the run's own, which none of the user's settings reach. It gathers objects, and serves
// them to a script's git.
#pragma once

#include "core/store/store.h"
#include "net/git/refs.h"

namespace ww::git {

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

}  // namespace ww::git
