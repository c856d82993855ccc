#include "steps/source/git_source.h"

#include <fmt/core.h>

#include <algorithm>
#include "core/base/text.h"
#include "core/base/units.h"
#include "exec/downloads/observer.h"
#include "exec/planner/trees.h"
#include "model/recipe/recipe.h"
#include "net/fetch/locations.h"
#include "net/git/commit_archive.h"
#include "net/git/remote.h"
#include "net/git/repository.h"
#include "net/http/url.h"
#include "steps/source/file_times.h"
#include "steps/source/history.h"
#include "steps/source/patterns.h"
#include "steps/source/remote_source.h"

namespace ww::source {
namespace {

engine::Result resolve(const fetch::Fetcher& fetcher, const recipe::GitSource& source,
                       const engine::StepContext& context) {
  const fetch::Observer observer = downloads::observe_download(context);
  std::optional<git::GitRepository> repository(std::in_place, fetcher, source.urls, observer, context.cancel);
  const std::string commit = repository->resolve(source.ref);
  const std::int64_t time = repository->commit_time(commit);
  lock::PinnedCommit pinned{.id = commit,
                            .date = format_utc(time, "%Y%m%d"),
                            .time = std::to_string(time),
                            .describe = repository->describe(commit),
                            .subject = repository->subject(commit)};
  pinned.outdated =
      outdated_products(*repository, commit,
                        git::split_records(repository->read({"ls-tree", "-r", "-z", "--name-only", commit})),
                        [&](const std::string& path) {
                          return repository->try_read({"cat-file", "blob", commit + ':' + path}).value_or("");
                        });
  const bool rescued = repository->rescued();
  repository.reset();

  const fetch::Fetched snapshot =
      git::snapshot_commit(fetcher, {.urls = source.urls, .id = commit, .submodules = source.submodules},
                           observer, context.cancel);
  const std::string name = git::repository_name(source.urls.front());
  pinned.files = {.name = name,
                  .version = commit.substr(0, 12),
                  .file = fmt::format("{}-{}.tar", name, commit),
                  .sha256 = snapshot.blob.digest};
  engine::Result result = planner::answer(context.store, pinned.entry());
  result.rescued = rescued || snapshot.rescued;
  return result;
}

engine::Result fetch_commit(const fetch::Fetcher& fetcher, const git::GitCommit& commit,
                            const lock::PinnedFile& file, const engine::StepContext& context) {
  const fetch::Observer observer = downloads::observe_download(context);
  auto fetched = fetcher.find(file.file, file.sha256, observer, context.cancel);
  if (!fetched) fetched = git::snapshot_commit(fetcher, commit, observer, context.cancel);
  if (fetched->blob.digest != file.sha256) {
    throw Error(Fault::step, fmt::format("commit {} does not give the files that the lock pins", commit.id),
                "if the lock was edited or merged, pin the source again with --update");
  }
  return planner::downloaded_file(context.store, file.file, *fetched);
}

git::GitCommit commit_of(const recipe::GitSource& source, const lock::PinnedCommit& pinned) {
  return {.urls = source.urls, .id = pinned.id, .submodules = source.submodules};
}

// The latest that look like versions and lead to the commit. Others, such as `nightly`, move.
std::vector<std::string> version_tags(const git::GitRepository& repository, const std::string& commit) {
  constexpr std::size_t most = 100;
  std::vector<std::string> tags =
      split_lines(repository.read({"for-each-ref", "--merged=" + commit, "--sort=-creatordate",
                                   "--format=%(refname:strip=2)", "refs/tags"}));
  std::erase_if(tags,
                [](const std::string& tag) { return tag.find_first_of("0123456789") == std::string::npos; });
  tags.resize(std::min(tags.size(), most));
  return tags;
}

// Returns the tags as they were when the commit was pinned with this description, since a later tag must not
// change its version.
std::vector<std::string> tags_as_described(const git::GitRepository& repository, const std::string& commit,
                                           const std::string& described) {
  if (repository.describe(commit) == described) return version_tags(repository, commit);
  const std::string tag = described.substr(0, described.rfind('-', described.rfind('-') - 1));
  if (const auto tagged =
          repository.try_read({"rev-parse", "--quiet", "--verify", "refs/tags/" + tag + "^{commit}"})) {
    std::vector<std::string> tags = version_tags(repository, *tagged);
    const std::vector<std::string> rivals = split_lines(repository.read({"tag", "--points-at", *tagged}));
    std::erase_if(tags, [&](const std::string& each) { return each != tag && contains(rivals, each); });
    return tags;
  }
  if (tag == "0.0") return {};
  throw Error(
      Fault::step,
      fmt::format("the repository no longer has the tag {}, by which the lock describes its commit", tag),
      "pin the source again with --update");
}

// The cache's copy may have had the commit before its tags were pushed.
void refresh_tags(const fetch::Fetcher& fetcher, const git::GitCommit& commit,
                  const engine::StepContext& context) {
  const fetch::Observer observer = downloads::observe_download(context);
  git::GitRepository(fetcher, commit.urls, observer, context.cancel).resolve(commit.id);
}

engine::Result pin_history(const fetch::Fetcher& fetcher, const git::GitCommit& commit,
                           const std::string& described, const engine::StepContext& context) {
  const fetch::Observer observer = downloads::observe_download(context);
  const auto is_as_described = [&] {
    git::GitRepository repository(fetcher, commit.urls, observer, context.cancel);
    repository.require(commit.id);
    return repository.describe(commit.id) == described;
  };
  if (!is_as_described()) refresh_tags(fetcher, commit, context);
  lock::PinnedHistory pinned{.commit = commit.id};
  const auto choose = [&](const git::GitRepository& repository, const std::string& id,
                          const std::string& folder) {
    return pinned.tags[folder] =
               folder.empty() ? tags_as_described(repository, id, described) : version_tags(repository, id);
  };
  const fetch::Fetched history = git::snapshot_history(fetcher, commit, choose, observer, context.cancel);
  const std::string name = git::repository_name(commit.urls.front());
  pinned.files = {.name = name,
                  .version = commit.id.substr(0, 12),
                  .file = fmt::format("{}-{}-history.tar", name, commit.id),
                  .sha256 = history.blob.digest};
  return planner::answer(context.store, pinned.entry());
}

engine::Result fetch_history(const fetch::Fetcher& fetcher, const git::GitCommit& commit,
                             const lock::PinnedHistory& pinned, const engine::StepContext& context) {
  const fetch::Observer observer = downloads::observe_download(context);
  const lock::PinnedFile& file = pinned.files;
  const auto choose = [&](const git::GitRepository& /*repository*/, const std::string& /*id*/,
                          const std::string& folder) {
    return pinned.tags.contains(folder) ? pinned.tags.at(folder) : std::vector<std::string>{};
  };
  auto fetched = fetcher.find(file.file, file.sha256, observer, context.cancel);
  if (!fetched) fetched = git::snapshot_history(fetcher, commit, choose, observer, context.cancel);
  if (fetched->blob.digest != file.sha256) {
    refresh_tags(fetcher, commit, context);
    fetched = git::snapshot_history(fetcher, commit, choose, observer, context.cancel);
  }
  if (fetched->blob.digest != file.sha256) {
    throw Error(Fault::step,
                fmt::format("a tag that the lock pins with commit {} has been moved or removed", commit.id),
                "remove the entry that ends in `history` from the lock, and it is pinned again");
  }
  return planner::downloaded_file(context.store, file.file, *fetched);
}

engine::Result unpack_commit(const planner::Services& services, const std::vector<std::string>& outdated,
                             const engine::StepContext& context) {
  store::Tree tree = unpack_input(services, context);
  date_before_all(tree, outdated);
  engine::Result result = unpacked_source(tree, context.store);
  if (contains(context.store.text_of(tree.find_file(".gitattributes")), "filter=lfs"))
    result.warnings.push_back(
        {.kind = "lfs-pointer",
         .text = "this repository uses Git LFS: the source has its pointer files, not their content"});
  return result;
}

engine::Result add_history(const planner::Services& services, const engine::StepContext& context) {
  store::Tree tree = context.input(files_input);
  const store::Tree history = unpack_input(services, context);
  for (const auto& [path, entry] : history.entries()) {
    if (is_named(path, {".git"})) add_dot_git(tree, parent_of(path), history.subtree(path), context.store);
  }
  return context.result_of(tree);
}

// In a rebuild, a local repository is where its user says.
recipe::GitSource located(const planner::Planner& planner, recipe::GitSource source) {
  const recipe::HostFiles& files = *planner.recipe().files;
  for (std::string& url : source.urls) {
    if (files.are_given() && git::is_local_repository(url))
      url = files.source_at(url.starts_with("file://") ? url.substr(url.find("//") + 2) : url);
  }
  return source;
}

}  // namespace

std::vector<std::string> git_question(const recipe::GitSource& source) {
  const std::string& url = source.urls.front();
  std::vector<std::string> asked{
      "git " + (git::is_local_repository(url) ? git::repository_name(url) : fetch::url_identity(url)),
      "ref " + source.ref};
  if (!source.submodules) asked.emplace_back("no submodules");
  return asked;
}

PlannedSource plan_git(planner::Planner& planner, const lock::Key& key, const recipe::GitSource& named) {
  const recipe::GitSource source = located(planner, named);
  const auto fetcher = std::cref(planner.services().fetcher);
  const std::string label = key.name();
  const std::vector<std::string> asked = git_question(source);
  // The digest tells apart two local repositories of one name.
  const engine::Settings question{
      {"asked", join(asked, ", ")},
      {"repository", Digest::of(fetch::url_identity(source.urls.front())).short_hex()}};
  engine::Step query{
      .info = info_for(planner, "resolve", label),
      .operation = engine::make_operation("resolve git", question, std::bind_front(resolve, fetcher, source),
                                          engine::asks_world)};
  const bool is_remote = !git::is_local_repository(source.urls.front());
  const auto pinned = planner.pin<lock::PinnedCommit>(
      {.key = key, .asked = asked, .make_query = [&] { return query; }, .is_shared = is_remote});

  const lock::PinnedFile& file = pinned.files;
  const auto download = engine::make_operation(
      "fetch commit", {{"commit", pinned.id}, {"file", file.file}, {"sha256", file.sha256.hex()}},
      std::bind_front(fetch_commit, fetcher, commit_of(source, pinned), file), engine::downloads);
  const auto unpack =
      engine::make_operation("unpack commit", {{"outdated products", join(pinned.outdated, "\n")}},
                             std::bind_front(unpack_commit, std::cref(planner.services()), pinned.outdated));
  const StepId snapshot = planner.add({.info = info_for(planner, "fetch", label), .operation = download});
  return {.tree = planner.add({.info = info_for(planner, "unpack", label),
                               .operation = unpack,
                               .inputs = {{archive_input, snapshot}}}),
          .commit = pinned,
          .url = contains(asked.front(), ":") ? http::redact(source.urls.front()) : ""};
}

StepId plan_git_history(planner::Planner& planner, const lock::Key& key, const recipe::GitSource& named,
                        const PlannedSource& planned) {
  const recipe::GitSource source = located(planner, named);
  const auto fetcher = std::cref(planner.services().fetcher);
  const lock::PinnedCommit& commit = *planned.commit;
  const lock::Key history_key{.kind = lock::Kind::history, .owner = key.owner};
  const std::string name = history_key.name();
  std::vector<std::string> asked = git_question(source);
  asked.push_back(fmt::format("history of {}, described as {}", commit.id, commit.describe));
  const auto pin = engine::make_operation(
      "pin history",
      {{"files", commit.files.sha256.hex()}, {"commit", commit.id}, {"described as", commit.describe}},
      std::bind_front(pin_history, fetcher, commit_of(source, commit), commit.describe), engine::asks_world);
  const auto query = [&] { return engine::Step{.info = info_for(planner, "pin", name), .operation = pin}; };
  const auto pinned =
      planner.pin<lock::PinnedHistory>({.key = history_key, .asked = asked, .make_query = query});

  const auto download = engine::make_operation(
      "fetch history", {{"file", pinned.files.file}, {"sha256", pinned.files.sha256.hex()}},
      std::bind_front(fetch_history, fetcher, commit_of(source, commit), pinned), engine::downloads);
  const StepId history = planner.add({.info = info_for(planner, "fetch", name), .operation = download});
  const auto add = std::bind_front(add_history, std::cref(planner.services()));
  return planner.add({.info = info_for(planner, "add", name),
                      .operation = engine::make_operation("add history", {}, add),
                      .inputs = {{files_input, planned.tree}, {archive_input, history}}});
}

}  // namespace ww::source
