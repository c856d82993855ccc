#include "net/git/packs.h"

#include <fmt/core.h>

#include "core/base/lists.h"
#include "core/base/text.h"
#include "core/store/results.h"
#include "net/git/remote.h"
#include "net/git/repository.h"

namespace ww::git {

Pack::Pack(const fetch::Fetcher& fetcher, const std::string& name, std::optional<Origin> origin, Refs refs)
    : fetcher_(fetcher),
      origin_(std::move(origin)),
      refs_(std::move(refs)),
      ids_(ids_of(refs_)),
      file_name_(
          fmt::format("{}-{}.pack", escape_url(name), Digest::of(as_lines(ids_)).hex().substr(0, 32))) {}

Digest Pack::key(bool is_whole) const {
  return Digest::of((is_whole ? "git " : "git, a part of ") + file_name_);
}

std::optional<store::Blob> Pack::cached_file() const {
  std::optional<Digest> digest = store::find_whole_result(fetcher_.store(), key(true));
  if (!digest) digest = store::find_whole_result(fetcher_.store(), key(false));
  const store::Tree tree = digest ? fetcher_.store().read_tree(*digest) : store::Tree();
  for (const auto& [path, entry] : tree.entries()) {
    if (path.ends_with(".pack")) return entry.blob;
  }
  return std::nullopt;
}

std::string Pack::head() const {
  const std::string named = value_or(refs_, "HEAD");
  if (refs_.contains(named)) return refs_.at(named);
  return is_object_id(named) || ids_.empty() ? named : *ids_.begin();
}

Digest Pack::obtain(const fetch::Observer& observer, const Cancellation& cancel) const {
  const store::Store& store = fetcher_.store();
  const FileLock turn = store.lock(key(true), cancel);
  if (const std::optional<Digest> tree = store::find_whole_result(store, key(true))) return *tree;
  const ScratchRepository gathered(store, cancel);
  bool has_copy = take_from_mirror(gathered, observer, cancel);
  if (has_copy && gathered.lacking(ids_, cancel).empty()) return store_folder(gathered.packs(), true);
  // A part is looked for again, since the user may have named a mirror that has the rest.
  if (const std::optional<Digest> part = store::find_whole_result(store, key(false))) {
    gathered.add_objects(store.checkout(*part));
    has_copy = true;
  }
  gathered.restore_tags(refs_, cancel);
  const std::set<std::string> lacking = gathered.lacking(ids_, cancel);
  if (lacking.empty() || (has_copy && !origin_)) return store_pack(gathered, cancel);
  if (!origin_) throw Error(Fault::unreachable, fmt::format("no mirror has {}", file_name_));

  GitRepository repository(fetcher_, {origin_->url}, observer, cancel, origin_->authorization);
  gathered.add_repository(repository.folder());
  try {
    repository.fetch_objects(lacking);
  } catch (const Unavailable& error) {
    const bool is_all_gone = gathered.lacking(ids_, cancel).size() == ids_.size();
    if (is_all_gone || (error.cause != Cause::absent && !has_copy)) throw;
    gathered.restore_tags(refs_, cancel);
  }
  try {
    return store_pack(gathered, cancel);
  } catch (const Error& error) {
    if (error.fault() == Fault::surroundings) repository.check_for_damage(ids_);
    throw;
  }
}

bool Pack::take_from_mirror(const ScratchRepository& gathered, const fetch::Observer& observer,
                            const Cancellation& cancel) const {
  const auto outcome = fetcher_.try_fetch({.file = file_name_}, observer, cancel);
  const auto* fetched = std::get_if<fetch::Fetched>(&outcome);
  if (fetched == nullptr) return false;
  if (gathered.add_pack(fetcher_.store().verified_path(fetched->blob.digest), cancel) &&
      gathered.lacking(ids_, cancel).size() < ids_.size())
    return true;
  if (observer.failed)
    observer.failed(file_name_, "a mirror", "its copy is damaged, or lacks the pinned commits");
  return false;
}

Digest Pack::store_pack(const ScratchRepository& gathered, const Cancellation& cancel) const {
  std::set<std::string> ids = ids_;
  for (const std::string& id : gathered.lacking(ids_, cancel)) ids.erase(id);
  const TempFolder scratch = fetcher_.store().temp_folder();
  gathered.write_pack(ids, scratch.path(), cancel);
  return store_folder(scratch.path(), ids.size() == ids_.size());
}

Digest Pack::store_folder(const fs::path& packs, bool is_whole) const {
  const store::Store& store = fetcher_.store();
  store::Tree objects;
  objects.graft("pack", store.ingest_folder(packs));
  const Digest tree = store.put_tree(objects);
  store::record_result(store, key(is_whole), tree);
  return tree;
}

}  // namespace ww::git
