#include "git/repository.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "fetch/locations.h"
#include "git/remote.h"
#include "http/url.h"

namespace ww::git {
namespace {

constexpr std::size_t commit_id_size = 40;
const char* const fetched_ref = "refs/wheelworks/fetched";

bool may_be_commit_id(const std::string& ref) {
  return ref.size() >= 7 && to_lower(ref).find_first_not_of("0123456789abcdef") == std::string::npos;
}

bool is_commit_id(const std::string& ref) {
  return ref.size() == commit_id_size && may_be_commit_id(ref);
}

Digest repository_key(const std::string& url) {
  return Digest::of("git " + fetch::url_identity(url));
}

// We hold the repository's lock, so any of git's own was left by a killed run.
void remove_stale_locks(const fs::path& folder) {
  std::vector<fs::path> stale;
  for (auto entry = fs::recursive_directory_iterator(folder); entry != fs::end(entry); ++entry) {
    const fs::path& path = entry->path();
    if (path.extension() == ".lock" || path.filename().native().starts_with("tmp_")) {
      if (entry->is_regular_file()) stale.push_back(path);
    }
  }
  for (const fs::path& path : stale) fs::remove(path);
}

}  // namespace

GitRepository::GitRepository(const fetch::Fetcher& fetcher, std::vector<std::string> urls,
                             const fetch::Observer& observer, const Cancellation& cancel)
    : fetcher_(fetcher),
      urls_(std::move(urls)),
      observer_(observer),
      cancel_(cancel),
      folder_(fetcher.store().area("git") / repository_key(urls_.front()).hex()),
      lock_(fetcher.store().lock(repository_key(urls_.front()), cancel)) {
  prepare();
}

void GitRepository::prepare() const {
  remove_stale_locks(make_folders(folder_));
  if (!try_read({"rev-parse", "--git-dir"})) {
    remove_tree(folder_);
    init_repository(folder_, cancel_);
  }
  fs::last_write_time(folder_, fs::file_time_type::clock::now());
}

std::string GitRepository::resolve(const std::string& ref) {
  if (ref.empty() || ref.starts_with('-') || ref.find_first_of(":*^~?[\\ ") != std::string::npos) {
    throw Error(Fault::input, fmt::format("'{}' is not the name of a branch, tag or commit", ref));
  }
  if (is_commit_id(ref) && fetcher_.settings().offline) {
    if (auto commit = commit_named("refs/kept/" + to_lower(ref))) return *commit;
  }
  return fetch(ref);
}

void GitRepository::require(const std::string& commit) {
  if (!is_commit_id(commit)) throw Error(Fault::input, fmt::format("'{}' is not a commit id", commit));
  if (!commit_named("refs/kept/" + commit)) fetch(commit);
}

std::optional<std::string> GitRepository::commit_named(const std::string& name) const {
  return try_read({"rev-parse", "--quiet", "--verify", name + "^{commit}"});
}

void GitRepository::try_places(const std::string& what,
                               const std::function<std::optional<fetch::Miss>(const GitRemote&)>& attempt) {
  const std::string name = repository_name(urls_.front()) + what;
  fetch::Fallback fallback(name, fetcher_.settings().retries, observer_, cancel_);
  for (const fetch::Location& location : git_locations(urls_, fetcher_.settings().mirrors)) {
    std::string reason = fetch::why_ruled_out(location, fetcher_.settings());
    if (!reason.empty()) {
      fallback.add_ruled_out(http::redact(location.address), std::move(reason));
      continue;
    }
    const GitRemote remote(fetcher_, folder_, location.address, cancel_);
    fallback.add(http::redact(location.address), [&, remote] { return attempt(remote); });
  }
  if (!fallback.run()) {
    read({"fsck", "--connectivity-only", "--no-dangling"});
    throw Error(Fault::unreachable, fmt::format("cannot fetch {}{}", name, fallback.reasons()),
                fetcher_.settings().offline ? "run `wheelworks fetch` with a network first"
                                            : "check `git` and `ref` in the recipe, and the network");
  }
  rescued_ = rescued_ || fallback.rescued();
}

std::map<std::string, std::string> GitRepository::fetch_all() {
  std::string head;
  try_places("", [&](const GitRemote& remote) {
    head.clear();
    std::optional<fetch::Miss> miss = remote.find_head(head);
    return miss ? miss : remote.fetch("+refs/heads/*:refs/remotes/origin/*");
  });
  std::map<std::string, std::string> refs;
  for (const std::string& line : split_lines(
           read({"for-each-ref", "--format=%(objectname) %(refname)", "refs/remotes/origin", "refs/tags"}))) {
    const std::string name = line.substr(line.find(' ') + 1);
    const auto branch = split_once(name, "refs/remotes/origin/");
    refs[branch && branch->first.empty() ? "refs/heads/" + std::string(branch->second) : name] =
        line.substr(0, line.find(' '));
  }
  if (!head.empty()) refs["HEAD"] = head;
  return refs;
}

std::string GitRepository::fetch(const std::string& ref) {
  std::string commit;
  try_places(" at " + ref, [&](const GitRemote& remote) { return fetch_from(remote, ref, commit); });
  // The ref keeps the commit from git's own trimming, and shows that all of it arrived.
  read({"update-ref", "refs/kept/" + commit, commit});
  return commit;
}

std::optional<fetch::Miss> GitRepository::fetch_from(const GitRemote& remote, const std::string& ref,
                                                     std::string& commit) const {
  bool is_named = false;
  if (auto miss = remote.look_for(ref, is_named)) return miss;
  if (!is_named && !may_be_commit_id(ref))
    return fetch::Miss{.reason = fmt::format("no branch or tag '{}'", ref)};

  std::optional<std::string> found;
  if (is_named || is_commit_id(ref)) {
    // git would prune it, and then fail to move it.
    read({"update-ref", "-d", fetched_ref});
    auto miss = remote.fetch(fmt::format("+{}:{}", ref, fetched_ref));
    if (miss && (is_named || miss->kind == fetch::Miss::Kind::transient)) return miss;
    if (!miss) found = commit_named(fetched_ref);
  }
  // Not every server gives out a commit by its id, and none by a short one.
  if (!found && !is_named) {
    if (auto miss = remote.fetch("+refs/heads/*:refs/remotes/origin/*")) return miss;
    found = commit_named(ref);
  }
  if (!found) return fetch::Miss{.reason = fmt::format("no commit {}", ref)};
  commit = *found;
  return std::nullopt;
}

std::int64_t GitRepository::commit_time(const std::string& commit) const {
  const std::string header = read({"rev-list", "--max-count=1", "--timestamp", commit});
  return static_cast<std::int64_t>(parse_unsigned(header.substr(0, header.find(' '))).value_or(0));
}

std::string GitRepository::subject(const std::string& commit) const {
  constexpr std::size_t longest = 100;
  const std::string listing = read({"rev-list", "--max-count=1", "--encoding=UTF-8", "--format=%s", commit});
  const std::vector<std::string> lines = split_lines(listing);
  std::string text = lines.size() > 1 ? lines[1].substr(0, longest) : "";
  for (char& c : text) {
    if (c < ' ' || c > '~') c = '?';
  }
  return text;
}

std::string GitRepository::describe(const std::string& commit) const {
  // git lengthens a short id as the repository grows, so it is cut here.
  const std::string short_id = commit.substr(0, 9);
  const auto found = try_read({"describe", "--tags", "--long", "--abbrev=40", "--match=*[0-9]*", commit});
  if (found) return replace_all(*found, "-g" + commit, "-g" + short_id);
  return fmt::format("0.0-{}-g{}", try_read({"rev-list", "--count", commit}).value_or("0"), short_id);
}

ProcessSpec GitRepository::command(const Arguments& arguments) const {
  return git_command(folder_, arguments, cancel_);
}

void GitRepository::fail(std::string_view /*complaint*/) const {
  remove_tree(folder_);
  throw Error(Fault::damaged_cache,
              fmt::format("the cache's copy of {} is damaged", http::redact(urls_.front())));
}

std::string repository_name(const std::string& url) {
  std::string name = http::redact(url);
  for (const std::string_view ending : {"/", ".git", "/"}) {
    if (name.ends_with(ending)) name.resize(name.size() - ending.size());
  }
  name.erase(0, name.find_last_of("/:") + 1);
  return name.empty() ? "repository" : name;
}

}  // namespace ww::git
