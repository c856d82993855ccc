#include "git/packs.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "git/remote.h"
#include "git/repository.h"
#include "http/url.h"
#include "store/results.h"

namespace ww::git {
namespace {

class PlainRepository : public Reader {
 public:
  PlainRepository(fs::path folder, const Cancellation& cancel)
      : folder_(std::move(folder)), cancel_(cancel) {}

  [[noreturn]] void fail(std::string_view complaint) const override {
    throw Error(Fault::surroundings, fmt::format("git: {}", complaint));
  }

  ProcessSpec command(const Arguments& arguments) const override {
    ProcessSpec spec = git_command(folder_, arguments, cancel_);
    if (spec.env) (*spec.env)["GIT_CONFIG_GLOBAL"] = (*spec.env)["GIT_CONFIG_SYSTEM"] = "/dev/null";
    return spec;
  }

 private:
  fs::path folder_;
  const Cancellation& cancel_;
};

std::set<std::string> ids_of(const Refs& refs) {
  std::set<std::string> ids;
  for (const auto& [name, id] : refs) {
    if (!id.starts_with("refs/")) ids.insert(id);
  }
  return ids;
}

std::string as_lines(const std::set<std::string>& ids) {
  std::string text;
  for (const std::string& id : ids) text += id + '\n';
  return text;
}

std::set<std::string> lacking_in(const Reader& repository, const std::set<std::string>& ids) {
  std::set<std::string> lacking;
  for (const std::string& line : split_lines(repository.read({"cat-file", "--batch-check"}, as_lines(ids)))) {
    if (line.ends_with(" missing")) lacking.insert(line.substr(0, line.find(' ')));
  }
  return lacking;
}

// git may not follow a redirect itself, since it would go to any address. Our own client finds where it
// leads.
template <class Action>
auto with_repository(const fetch::Fetcher& fetcher, const std::string& url, const fetch::Observer& observer,
                     const Cancellation& cancel, const Action& action) {
  try {
    GitRepository repository(fetcher, {url}, observer, cancel);
    return action(repository);
  } catch (const Error& error) {
    const std::string greeting = "/info/refs";
    if (error.fault() != Fault::unreachable || fetcher.settings().offline ||
        !fetcher.settings().mirrors.upstream)
      throw;
    const http::Response probe =
        fetcher.client().send({.url = url + greeting + "?service=git-upload-pack", .body_limit = 0}, cancel);
    if (!probe.ok() || !probe.redirected || !probe.url.ends_with(greeting)) throw;
    GitRepository moved(fetcher, {probe.url.substr(0, probe.url.size() - greeting.size())}, observer, cancel);
    return action(moved);
  }
}

}  // namespace

Pack::Pack(const fetch::Fetcher& fetcher, const std::string& name, std::vector<std::string> urls, Refs refs)
    : fetcher_(fetcher),
      urls_(std::move(urls)),
      refs_(std::move(refs)),
      file_name_(fmt::format("{}-{}.pack", escape_url(name),
                             Digest::of(as_lines(ids_of(refs_))).hex().substr(0, 32))) {}

Refs Pack::fetch_refs(const fetch::Fetcher& fetcher, const std::string& url, const fetch::Observer& observer,
                      const Cancellation& cancel) {
  return with_repository(fetcher, url, observer, cancel,
                         [](GitRepository& each) { return each.fetch_all(); });
}

std::optional<Digest> Pack::cached_tree() const {
  const std::optional<Digest> tree = store::find_result(fetcher_.store(), Digest::of("git " + file_name_));
  return tree && fetcher_.store().has_whole_tree(*tree) ? tree : std::nullopt;
}

std::optional<store::Blob> Pack::cached_file() const {
  const std::optional<Digest> digest = cached_tree();
  const store::Tree tree = digest ? fetcher_.store().read_tree(*digest) : store::Tree();
  for (const auto& [path, entry] : tree.entries()) {
    if (path.ends_with(".pack")) return entry.blob;
  }
  return std::nullopt;
}

std::string Pack::head() const {
  const std::string named = refs_.contains("HEAD") ? refs_.at("HEAD") : "";
  return refs_.contains(named) ? refs_.at(named) : named;
}

bool Pack::is_essential(const std::string& ref) const {
  return !ref.starts_with("refs/heads/") || (refs_.contains("HEAD") && refs_.at("HEAD") == ref);
}

Digest Pack::obtain(const fetch::Observer& observer, const Cancellation& cancel) const {
  const store::Store& store = fetcher_.store();
  const Digest key = Digest::of("git " + file_name_);
  const FileLock turn = store.lock(key, cancel);
  if (const std::optional<Digest> tree = cached_tree()) return *tree;
  const TempFolder scratch = store.temp_folder();
  init_repository(scratch.path(), cancel);
  const fs::path packs = scratch / "objects/pack";
  if (!take_from_mirror(scratch.path(), observer, cancel)) {
    remove_tree(packs);
    take_from_repository(make_folders(packs), observer, cancel);
  }
  store::Tree objects;
  objects.graft("pack", store.ingest_folder(packs));
  const Digest tree = store.put_tree(objects);
  store::record_result(store, key, tree);
  return tree;
}

bool Pack::take_from_mirror(const fs::path& repository, const fetch::Observer& observer,
                            const Cancellation& cancel) const {
  const auto outcome = fetcher_.try_fetch({.file = file_name_}, observer, cancel);
  const auto* fetched = std::get_if<fetch::Fetched>(&outcome);
  if (fetched == nullptr) return false;
  const PlainRepository git(repository, cancel);
  const File pack = File::for_reading(fetcher_.store().verified_path(fetched->blob.digest));
  ProcessSpec indexing = git.command({"index-pack", "--stdin", "--check-self-contained-and-connected"});
  indexing.fds[0] = pack.fd();
  const bool is_sound = capture_process(indexing).succeeded();
  const std::set<std::string> lacking = lacking_in(git, ids_of(refs_));
  const auto is_missed = [&](const auto& ref) {
    return is_essential(ref.first) && lacking.contains(ref.second);
  };
  if (is_sound && std::ranges::none_of(refs_, is_missed)) return true;
  if (observer.failed)
    observer.failed(file_name_, "a mirror", "its copy is damaged, or lacks the pinned commits");
  return false;
}

void Pack::take_from_repository(const fs::path& folder, const fetch::Observer& observer,
                                const Cancellation& cancel) const {
  if (urls_.empty()) throw Error(Fault::unreachable, fmt::format("no mirror has {}", file_name_));
  with_repository(fetcher_, urls_.front(), observer, cancel, [&](GitRepository& repository) {
    std::set<std::string> ids = ids_of(refs_);
    if (!lacking_in(repository, ids).empty()) repository.fetch_all();
    const std::set<std::string> lacking = lacking_in(repository, ids);
    for (const auto& [ref, id] : refs_) {
      try {
        if (lacking.contains(id)) repository.require(id);
      } catch (const Error& error) {
        if (error.fault() != Fault::unreachable || is_essential(ref)) throw;
      }
    }
    for (const std::string& id : lacking_in(repository, ids)) ids.erase(id);
    return repository.read({"pack-objects", "--quiet", "--revs", "--delta-base-offset", folder / "pack"},
                           as_lines(ids));
  });
}

ScratchRepository::ScratchRepository(const store::Store& store, const Cancellation& cancel)
    : folder_(store.temp_folder()) {
  init_repository(folder_.path(), cancel);
}

void ScratchRepository::add_objects(const fs::path& folder) const {
  const fs::path list = make_folders(folder_ / "objects/info") / "alternates";
  write_file_atomically(list, read_file_if_present(list).value_or("") + folder.native() + '\n');
}

void ScratchRepository::set_refs(const Refs& refs, const Cancellation& cancel) const {
  const std::set<std::string> absent = lacking(ids_of(refs), cancel);
  std::string packed;
  for (const auto& [name, id] : refs) {
    if (name == "HEAD") {
      write_file(folder_ / "HEAD", (id.starts_with("refs/") ? "ref: " : "") + id + '\n');
    } else if (!absent.contains(id)) {
      packed += fmt::format("{} {}\n", id, name);
    }
  }
  write_file(folder_ / "packed-refs", packed);
}

std::set<std::string> ScratchRepository::lacking(const std::set<std::string>& ids,
                                                 const Cancellation& cancel) const {
  return lacking_in(PlainRepository(folder_.path(), cancel), ids);
}

void ScratchRepository::upload_pack(const std::optional<std::string>& request, bool version_2,
                                    const ByteSink& sink, const Cancellation& cancel) const {
  ProcessSpec spec = PlainRepository(folder_.path(), cancel)
                         .command({"-c", "uploadpack.allowAnySHA1InWant=true", "-c",
                                   "uploadpack.allowFilter=true", "upload-pack", "--stateless-rpc", "."});
  if (!request) spec.argv.insert(spec.argv.end() - 1, "--advertise-refs");
  if (!request && !version_2) sink("001e# service=git-upload-pack\n0000");
  if (spec.env) (*spec.env)["GIT_PROTOCOL"] = version_2 ? "version=2" : "";
  const File input = File::in_memory(request.value_or(""));
  spec.fds[0] = input.fd();
  spec.output = sink;
  // The client hears of a fault in the protocol itself.
  spec.error_output = [](std::string_view) {};
  run_process(spec);
}

}  // namespace ww::git
