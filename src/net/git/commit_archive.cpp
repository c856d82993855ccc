#include "net/git/commit_archive.h"

#include <fmt/core.h>

#include "core/base/error.h"
#include "core/base/lists.h"
#include "core/base/text.h"
#include "formats/archive/tar_writer.h"
#include "net/git/dot_git.h"
#include "net/git/remote.h"

namespace ww::git {
namespace {

std::vector<IndexEntry> list_commit(const GitRepository& repository, const std::string& commit) {
  std::vector<IndexEntry> items;
  for (const std::string& record : split(repository.read({"ls-tree", "-r", "-z", commit}), '\0')) {
    const auto parts = split_once(record, "\t");
    if (!parts) continue;
    const std::vector<std::string> fields = split(parts->first, ' ');
    items.push_back({.mode = fields.at(0), .id = fields.at(2), .path = std::string(parts->second)});
  }
  return items;
}

void write_files(const GitRepository& repository, std::vector<IndexEntry> items, const std::string& folder,
                 archive::TarWriter& tar) {
  std::erase_if(items, [](const IndexEntry& item) { return item.is_submodule(); });
  auto file = items.begin();
  std::string target;
  const auto begin = [&](const Object& object) {
    if (!file->is_symlink()) tar.begin_file(folder + file->path, object.size, file->mode == "100755");
  };
  const auto content = [&](std::string_view data) {
    if (file->is_symlink()) {
      target += data;
    } else {
      tar.write(data);
    }
  };
  const auto end = [&] {
    if (file->is_symlink()) tar.add_symlink(folder + file->path, std::exchange(target, {}));
    ++file;
  };
  read_objects(repository, transformed(items, &IndexEntry::id),
               {.begin = begin, .content = content, .end = end});
}

// The URLs by path, for the submodules that git itself would check out.
std::map<std::string, std::string> submodule_urls(const GitRepository& repository,
                                                  const std::string& commit) {
  const auto listing = repository.try_read({"config", "-z", "--list", "--blob", commit + ":.gitmodules"});
  std::map<std::string, std::string> settings;
  for (const std::string& record : split(listing.value_or(""), '\0')) {
    if (const auto parts = split_once(record, "\n")) settings[std::string(parts->first)] = parts->second;
  }
  std::map<std::string, std::string> urls;
  for (const auto& [key, path] : settings) {
    if (!key.ends_with(".path")) continue;
    const std::string section = key.substr(0, key.rfind('.'));
    const auto url = settings.find(section + ".url");
    if (url != settings.end() && value_or(settings, section + ".update") != "none") urls[path] = url->second;
  }
  return urls;
}

GitCommit submodule_commit(const GitCommit& parent, const IndexEntry& item, const std::string& url) {
  if (is_local_repository(url) && !is_local_repository(parent.urls.front())) {
    throw Error(
        Fault::step,
        fmt::format("the submodule {} of a remote repository names a folder of this machine", item.path));
  }
  GitCommit commit{.id = item.id};
  for (const std::string& parent_url : parent.urls) commit.urls.push_back(submodule_url(parent_url, url));
  return commit;
}

// `folder` is empty for the commit itself, and ends in '/' for a submodule.
using Visit = std::function<void(const GitRepository& repository, const std::string& commit,
                                 const std::string& folder, const std::vector<IndexEntry>& items)>;

// Returns whether a location failed before one answered.
bool visit_with_submodules(const fetch::Fetcher& fetcher, const GitCommit& commit,
                           const fetch::Observer& observer, const Cancellation& cancel, const Visit& visit) {
  bool rescued = false;
  // One repository is open at a time, so two runs can never wait for each other.
  std::vector<std::pair<std::string, GitCommit>> pending{{"", commit}};
  while (!pending.empty()) {
    const auto [folder, current] = std::move(pending.back());
    pending.pop_back();
    GitRepository repository(fetcher, current.urls, observer, cancel);
    repository.require(current.id);
    rescued = rescued || repository.rescued();
    const std::vector<IndexEntry> items = list_commit(repository, current.id);
    visit(repository, current.id, folder, items);
    const auto urls = submodule_urls(repository, current.id);
    for (const IndexEntry& item : items) {
      const auto url = urls.find(item.path);
      if (!item.is_submodule() || !current.submodules || url == urls.end()) continue;
      pending.emplace_back(folder + item.path + '/', submodule_commit(current, item, url->second));
    }
  }
  return rescued;
}

}  // namespace

fetch::Fetched snapshot_commit(const fetch::Fetcher& fetcher, const GitCommit& commit,
                               const fetch::Observer& observer, const Cancellation& cancel) {
  store::BlobWriter blob(fetcher.store());
  archive::TarWriter tar([&](std::string_view data) { blob.write(data); });
  tar.add_folder("source");
  const auto add = [&](const GitRepository& repository, const std::string& /*commit*/,
                       const std::string& folder, const std::vector<IndexEntry>& items) {
    write_files(repository, items, "source/" + folder, tar);
    for (const IndexEntry& item : items) {
      if (item.is_submodule()) tar.add_folder("source/" + folder + item.path);
    }
  };
  const bool rescued = visit_with_submodules(fetcher, commit, observer, cancel, add);
  tar.finish();
  return {.blob = blob.commit(), .downloaded = true, .rescued = rescued};
}

fetch::Fetched snapshot_history(const fetch::Fetcher& fetcher, const GitCommit& commit,
                                const ChooseTags& choose_tags, const fetch::Observer& observer,
                                const Cancellation& cancel) {
  const store::Store& store = fetcher.store();
  store::Tree tree;
  const auto add = [&](const GitRepository& repository, const std::string& id, const std::string& folder,
                       const std::vector<IndexEntry>& items) {
    const History history{.commit = id, .tags = choose_tags(repository, id, folder), .index = items};
    tree.graft(folder + ".git", make_dot_git(repository, history, store));
  };
  const bool rescued = visit_with_submodules(fetcher, commit, observer, cancel, add);
  store::BlobWriter blob(store);
  archive::TarWriter tar([&](std::string_view data) { blob.write(data); });
  for (const auto& [path, entry] : tree.entries()) tar.add("history/" + path, entry, store);
  tar.finish();
  return {.blob = blob.commit(), .downloaded = true, .rescued = rescued};
}

std::string submodule_url(std::string parent, std::string_view url) {
  if (!url.starts_with("./") && !url.starts_with("../")) return std::string(url);
  if (!parent.ends_with('/')) parent += '/';
  for (; url.starts_with("./") || url.starts_with("../"); url.remove_prefix(url.find('/') + 1)) {
    if (url.starts_with("../")) parent.erase(parent.find_last_of("/:", parent.size() - 2) + 1);
  }
  return parent + std::string(url);
}

}  // namespace ww::git
