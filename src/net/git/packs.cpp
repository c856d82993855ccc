#include "net/git/packs.h"

#include <fmt/core.h>

#include "core/base/lines.h"
#include "core/base/lists.h"
#include "core/base/text.h"
#include "core/store/results.h"
#include "net/git/remote.h"
#include "net/git/repository.h"

namespace ww::git {
namespace {

class PlainRepository : public Reader {
 public:
  PlainRepository(fs::path folder, const Cancellation& cancel)
      : folder_(std::move(folder)), cancel_(cancel) {}

  [[noreturn]] void fail(std::string_view complaint) const override {
    throw_if_disk_is_full(complaint, folder_);
    throw Error(Fault::surroundings, fmt::format("git: {}", complaint));
  }

  ProcessSpec command(const Arguments& arguments) const override {
    ProcessSpec spec = git_command(folder_, arguments, cancel_);
    spec.env["GIT_CONFIG_GLOBAL"] = spec.env["GIT_CONFIG_SYSTEM"] = "/dev/null";
    return spec;
  }

 private:
  fs::path folder_;
  const Cancellation& cancel_;
};

}  // namespace

ScratchRepository::ScratchRepository(const store::Store& store, const Cancellation& cancel)
    : folder_(store.temp_folder()) {
  init_repository(folder_.path(), cancel);
}

void ScratchRepository::add_objects(const fs::path& folder) const {
  const fs::path list = make_folders(folder_ / "objects/info") / "alternates";
  write_file_atomically(list, read_file_if_present(list).value_or("") + folder.native() + '\n');
}

void ScratchRepository::add_repository(const fs::path& folder) const {
  add_objects(folder / "objects");
  if (const auto ends = read_file_if_present(folder / "shallow")) write_file(folder_ / "shallow", *ends);
}

bool ScratchRepository::add_pack(const fs::path& file, const Cancellation& cancel) const {
  const File pack = File::for_reading(file);
  ProcessSpec indexing = PlainRepository(folder_.path(), cancel)
                             .command({"index-pack", "--stdin", "--check-self-contained-and-connected"});
  indexing.fds[0] = pack.fd();
  const CapturedProcess indexed = capture_process(indexing);
  throw_if_disk_is_full(indexed.error_output, folder_.path());
  return indexed.succeeded();
}

void ScratchRepository::restore_tags(const Refs& refs, const Cancellation& cancel) const {
  for (const std::string& id : lacking(ids_of(refs), cancel)) {
    const auto text = refs.find(tag_text_name(id));
    if (text == refs.end()) continue;
    // A tag's first line is "object ID".
    const std::string line = first_line(text->second);
    if (!lacking({line.substr(line.find(' ') + 1)}, cancel).empty()) continue;
    PlainRepository(folder_.path(), cancel)
        .read({"hash-object", "-w", "-t", "tag", "--literally", "--stdin"}, text->second);
  }
}

std::set<std::string> ScratchRepository::lacking(const std::set<std::string>& ids,
                                                 const Cancellation& cancel) const {
  return lacking_objects(PlainRepository(folder_.path(), cancel), ids);
}

void ScratchRepository::write_pack(const std::set<std::string>& ids, const fs::path& folder,
                                   const Cancellation& cancel) const {
  PlainRepository(folder_.path(), cancel)
      .read({"pack-objects", "--quiet", "--revs", "--delta-base-offset", folder / "pack"}, as_lines(ids));
}

void ScratchRepository::set_refs(const Refs& refs) const {
  std::string packed;
  for (const auto& [name, id] : refs) {
    if (!name.starts_with("refs/") || name.ends_with(peeled_mark)) continue;
    packed += fmt::format("{} {}\n", id, name);
    if (const auto peeled = refs.find(name + peeled_mark); peeled != refs.end())
      packed += fmt::format("^{}\n", peeled->second);
  }
  write_file_atomically(folder_ / "packed-refs", packed);
  const std::string head = value_or(refs, "HEAD", "refs/none");
  write_file_atomically(folder_ / "HEAD", (is_object_id(head) ? "" : "ref: ") + head + '\n');
}

bool ScratchRepository::upload_pack(const std::optional<std::string>& request, bool version_2,
                                    const ByteSink& sink, const Cancellation& cancel) const {
  ProcessSpec spec = PlainRepository(folder_.path(), cancel)
                         .command({"-c", "uploadpack.allowAnySHA1InWant=true", "-c",
                                   "uploadpack.allowFilter=true", "upload-pack", "--stateless-rpc", "."});
  if (!request) spec.argv.insert(spec.argv.end() - 1, "--advertise-refs");
  if (!request && !version_2) sink("001e# service=git-upload-pack\n0000");
  spec.env["GIT_PROTOCOL"] = version_2 ? "version=2" : "";
  // So git lists a ref whose object is missing, and fails where it would have to send that.
  spec.env["GIT_REF_PARANOIA"] = "1";
  spec.inputs[0] = request.value_or("");
  spec.output = sink;
  const CapturedProcess done = capture_process(std::move(spec));
  return done.succeeded() || (request && done.signal == 0 && !contains(done.error_output, "pack-objects"));
}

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
