#include "net/git/repository.h"

#include <fmt/core.h>

#include <algorithm>
#include <list>

#include "core/base/error.h"
#include "core/base/text.h"
#include "net/fetch/locations.h"
#include "net/git/remote.h"
#include "net/http/url.h"

namespace ww::git {
namespace {

constexpr std::size_t commit_id_size = 40;
const char* const fetched_ref = "refs/wheelworks/fetched";
const char* const all_branches = "+refs/heads/*:refs/remotes/origin/*";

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

Cause common_cause(const std::list<GitRemote>& remotes) {
  const auto count = [&](Cause cause) { return std::ranges::count(remotes, cause, &GitRemote::cause); };
  const bool all_say_absent = count(Cause::absent) + count(Cause::no_folder) == std::ssize(remotes);
  return all_say_absent && count(Cause::absent) > 0 ? Cause::absent : Cause::fault;
}

}  // namespace

GitRepository::GitRepository(const fetch::Fetcher& fetcher, std::vector<std::string> urls,
                             const fetch::Observer& observer, const Cancellation& cancel,
                             std::string authorization)
    : fetcher_(fetcher),
      urls_(std::move(urls)),
      authorization_(std::move(authorization)),
      observer_(observer),
      cancel_(cancel),
      folder_(fetcher.store().area("git") / repository_key(urls_.front()).hex()),
      lock_(fetcher.store().lock(repository_key(urls_.front()), cancel)) {
  prepare();
}

void GitRepository::prepare() const {
  remove_stale_locks(make_folders(folder_));
  remove_fetch_record(folder_);
  // A copy that was made with the user's default of SHA-256 can fetch nothing.
  if (try_read({"rev-parse", "--show-object-format"}).value_or("sha256") == "sha256") {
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
                               const std::function<std::optional<fetch::Miss>(GitRemote&)>& attempt) {
  const std::string name = repository_name(urls_.front()) + what;
  fetch::Fallback fallback(name, fetcher_.settings().retries, observer_, cancel_);
  std::list<GitRemote> remotes;
  const GitRemote* own = nullptr;
  for (const fetch::Location& location : git_locations(urls_, fetcher_.settings().mirrors)) {
    std::string reason = fetch::why_ruled_out(location, fetcher_.settings());
    if (!reason.empty()) {
      fallback.add_ruled_out(http::redact(location.address), std::move(reason));
      continue;
    }
    const bool is_own = location.address == urls_.front();
    GitRemote& remote =
        remotes.emplace_back(fetcher_, folder_, location.address, cancel_, is_own ? authorization_ : "");
    if (is_own) own = &remote;
    fallback.add(http::redact(location.address), [&] { return attempt(remote); });
  }
  if (fallback.run()) {
    rescued_ = rescued_ || fallback.rescued();
    return;
  }
  Cause cause = common_cause(remotes);
  if (own != nullptr && own->cause() == Cause::needs_login) cause = Cause::needs_login;
  // Damage here can make a sound place seem to lack a commit, or fail.
  if (cause != Cause::needs_login) read({"fsck", "--connectivity-only", "--no-dangling"});
  throw Unavailable(cause, fmt::format("cannot fetch {}{}", name, fallback.reasons()),
                    fetcher_.settings().offline ? "run `wheelworks fetch` with a network first"
                                                : "check `git` and `ref` in the recipe, and the network");
}

Refs GitRepository::fetch_all() {
  Refs head;
  bool met_shallow_place = false;
  try {
    try_places("", [&](GitRemote& remote) -> std::optional<fetch::Miss> {
      if (auto miss = remote.list("HEAD", head)) return miss;
      // A fetch does not deepen what another place left.
      if (fs::exists(folder_ / "shallow")) {
        remove_tree(folder_);
        prepare();
      }
      if (auto miss = remote.fetch(all_branches)) return miss;
      if (!fs::exists(folder_ / "shallow")) return std::nullopt;
      met_shallow_place = true;
      return fetch::Miss{.reason =
                             "it is shallow; run `git fetch --unshallow` there, or name another mirror"};
    });
  } catch (const Unavailable& error) {
    if (!met_shallow_place || error.cause != Cause::absent) throw;
    throw Unavailable(Cause::fault, error.message(), error.hint());
  }
  Refs refs = tag_texts();
  for (const auto& [name, id] : parse_refs(read({"ls-remote", folder_}))) {
    if (std::string_view branch = name; take_prefix(branch, "refs/remotes/origin/"))
      refs["refs/heads/" + std::string(branch)] = id;
    if (name.starts_with("refs/tags/")) refs[name] = id;
  }
  if (head.contains("HEAD")) refs["HEAD"] = head.at("HEAD");
  return refs;
}

// A clone brings the annotated tags of its commits along unasked, and moving one destroys the old object. Its
// text can make it again. Which ones move is only a guess, but another that is gone just fails the replay.
Refs GitRepository::tag_texts() const {
  constexpr std::size_t most_tags = 8;
  constexpr std::uint64_t longest_text = 4096;
  std::vector<std::string> unnumbered;
  std::vector<std::string> ids;
  for (const std::string& line :
       split_lines(read({"for-each-ref", "--sort=-taggerdate",
                         "--format=%(objectname) %(type) %(objectsize) %(refname)", "refs/tags"}))) {
    const std::vector<std::string> fields = split(line, ' ');
    if (fields.at(1) != "commit" || parse_unsigned(fields.at(2)).value_or(0) > longest_text) continue;
    (fields.at(3).find_first_of("0123456789") == std::string::npos ? unnumbered : ids).push_back(fields[0]);
  }
  ids.insert(ids.begin(), unnumbered.begin(), unnumbered.end());
  ids.resize(std::min(ids.size(), most_tags));
  Refs texts;
  for (const std::string& id : ids)
    read_into({"cat-file", "tag", id}, {},
              [&](std::string_view piece) { texts[tag_text_name(id)] += piece; });
  return texts;
}

void GitRepository::fetch_objects(const std::set<std::string>& ids) {
  if (lacking_objects(*this, ids).empty()) return;
  try_places("", [&](GitRemote& remote) -> std::optional<fetch::Miss> {
    Refs head;
    if (auto miss = remote.list("HEAD", head)) return miss;
    if (auto miss = remote.fetch(all_branches)) return miss;
    for (const std::string& id : lacking_objects(*this, ids)) {
      auto miss = remote.fetch(fmt::format("+{0}:refs/kept/{0}", id));
      if (miss && remote.cause() != Cause::absent) return miss;
    }
    const std::set<std::string> gone = lacking_objects(*this, ids);
    if (gone.empty()) return std::nullopt;
    return fetch::Miss{.reason = "it does not have " + list_some({gone.begin(), gone.end()})};
  });
}

Refs GitRepository::list_other_refs(const std::string& pattern) {
  Refs refs;
  try_places(" at " + pattern, [&](GitRemote& remote) -> std::optional<fetch::Miss> {
    if (auto miss = remote.list("", refs)) return miss;
    refs = other_refs_matching(refs, pattern);
    // A mirror may hold only the branches and tags.
    if (refs.empty() && !pattern.ends_with('*'))
      return fetch::Miss{.kind = fetch::Miss::Kind::unremarkable, .reason = "no such ref"};
    return std::nullopt;
  });
  return refs;
}

void GitRepository::check_for_damage(std::set<std::string> ids) const {
  for (const std::string& id : lacking_objects(*this, ids)) ids.erase(id);
  read({"rev-list", "--quiet", "--verify-objects", "--stdin"}, as_lines(ids));
}

std::string GitRepository::fetch(const std::string& ref) {
  std::string commit;
  try_places(" at " + ref, [&](GitRemote& remote) { return fetch_from(remote, ref, commit); });
  // The ref keeps the commit from git's own trimming, and shows that all of it arrived.
  read({"update-ref", "refs/kept/" + commit, commit});
  return commit;
}

std::optional<fetch::Miss> GitRepository::fetch_from(GitRemote& remote, const std::string& ref,
                                                     std::string& commit) const {
  Refs named;
  if (auto miss = remote.list(ref, named)) return miss;
  const bool is_named = !named.empty();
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
    if (auto miss = remote.fetch(all_branches)) return miss;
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

void GitRepository::fail(std::string_view complaint) const {
  throw_if_disk_is_full(complaint, folder_);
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
