#include "model/lock/lock_files.h"

#include <fmt/core.h>

#include <algorithm>
#include "core/base/error.h"
#include "core/base/lists.h"
#include "core/base/text.h"
#include "formats/packaging/requirement.h"
#include "model/lock/downloads.h"
#include "model/lock/entries.h"
#include "model/lock/update.h"

namespace ww::lock {

namespace {

// Has each entry that holds the package asked again. Its other files stay, as the versions to prefer.
bool forget_package(Lock& lock, const std::string& package) {
  const auto is_it = [&](const PinnedFile& file) {
    return packaging::normalize_project_name(file.name) == packaging::normalize_project_name(package);
  };
  bool was_pinned = false;
  for (const auto& [key, entry] : Lock(lock).entries) {
    if (is_pinned_by_url(key, entry) || std::ranges::none_of(entry.files, is_it)) continue;
    was_pinned = true;
    if (key.kind == Kind::package) {
      // The entry stays, so that the same file is held to the same bytes.
      for (auto& list : lock.entries) list.second.downloads.erase(key);
    } else if (key.kind == Kind::requirements || key.purpose == "libraries") {
      std::erase_if(lock.entries[key].files, is_it);
      lock.entries[key].asked.clear();
    } else {
      lock.entries.erase(key);
    }
  }
  return was_pinned;
}

}  // namespace

LockFiles::LockFiles(const std::vector<recipe::Recipe>& recipes, LockPolicy policy)
    : policy_(std::move(policy)) {
  if (policy_.path && recipes.size() > 1) {
    throw Error(Fault::input, "--lock names one file, but there are several recipes",
                "build them one at a time");
  }
  if (policy_.frozen &&
      (policy_.follow_refs || policy_.start_afresh || !policy_.upgraded.empty() || policy_.learn)) {
    throw Error(Fault::input, "--locked forbids the changes to the lock that the other options ask for",
                "leave one out");
  }
  std::set<std::string> unknown(policy_.upgraded.begin(), policy_.upgraded.end());
  for (const recipe::Recipe& recipe : recipes) {
    LockFile& file = files_[recipe.name];
    file.path = policy_.path.value_or(recipe::lock_path_for(recipe.path));
    if (policy_.given) {
      file.saved = policy_.given->at(recipe.name);
    } else if (policy_.start_afresh && !policy_.keeps_unused) {
      file.forgotten = load_lock(file.path);
    } else {
      file.saved = load_lock(file.path);
    }
    const Lock& in_file = file.forgotten ? *file.forgotten : file.saved;
    Answers& answers = answers_[recipe.name];
    Lock& lock = answers.lock = policy_.start_afresh ? kept_by_upgrade(in_file) : file.saved;
    for (const std::string& package : policy_.upgraded) {
      if (forget_package(lock, package)) unknown.erase(package);
    }
    answers.is_frozen = policy_.frozen;
    if (policy_.follow_refs)
      std::erase_if(lock.entries, [](const auto& entry) {
        return PinnedCommit::is(entry.second) || entry.first.kind == Kind::git_refs;
      });
    if (policy_.tried) lock = policy_.tried->at(recipe.name);
    answers.downloads = std::make_shared<DownloadPins>(lock, policy_.learn);
    if (!policy_.frozen && !policy_.offline)
      answers.adding = policy_.learn ? Adding::anything : Adding::what_is_asked_for;
    for (const auto& [key, entry] : (policy_.tried ? lock : in_file).entries) {
      if (key.kind == Kind::added) answers.additions.entries[key] = entry;
    }
  }
  if (!unknown.empty()) {
    throw Error(Fault::input, fmt::format("--upgrade={}: the lock pins no such package", *unknown.begin()),
                "name one that it lists, or give --upgrade alone");
  }
}

Lock LockFiles::used(const std::string& recipe) const {
  Lock lock = answers_.at(recipe).downloads->used();
  lock.entries.merge(Lock(files_.at(recipe).used).entries);
  const Answers& answers = answers_.at(recipe);
  for (const Key& key : answers.additions_in_use) lock.entries[key] = answers.additions.entries.at(key);
  if (policy_.all_platforms) lock.entries[{Kind::all_platforms}] = {.asked = {"--all-platforms"}};
  return lock;
}

void LockFiles::note_use(const std::string& recipe, const Lock& pinned, const std::vector<Key>& unanswered) {
  LockFile& file = files_.at(recipe);
  std::vector<std::string> lacking = transformed(unanswered, &Key::name);
  for (const auto& [key, entry] : pinned.entries) {
    file.used.entries[key] = entry;
    const auto saved = file.saved.entries.find(key);
    if (saved != file.saved.entries.end() && saved->second == entry) continue;
    refuse_replaced_packages(file.forgotten ? *file.forgotten : file.saved, entry);
    lacking.push_back(key.name());
  }
  if (!policy_.frozen || policy_.has_gaps || lacking.empty()) return;
  const std::string problem =
      fs::exists(file.path) ? "is out of date for: " + join(lacking, "; ") : "does not exist";
  throw Error(Fault::input, fmt::format("--locked: the lock {} {}", file.path.native(), problem),
              "run `wheelworks lock` on the recipe, and commit the result");
}

void LockFiles::save_additions() {
  if (policy_.frozen || policy_.given) return;
  for (auto& [recipe, file] : files_) {
    if (!answers_.at(recipe).unmended_steps.empty()) continue;
    Lock lock = file.saved;
    for (const auto& [key, entry] : used(recipe).entries) {
      // An image's keys name no matrix record, so the entry there may be for one that this run left out.
      if (policy_.is_partial && key.kind == Kind::image) lock.put_answer(key, entry);
      lock.entries[key] = entry;
    }
    if (lock != file.saved) write(file, lock);
  }
}

void LockFiles::save_used_only() {
  if (policy_.frozen || policy_.given) return;
  for (auto& [recipe, file] : files_) {
    if (!answers_.at(recipe).unmended_steps.empty()) continue;
    Lock lock = used(recipe);
    lock.entries.merge(of_other_platforms(file.saved, lock).entries);
    if (lock != file.saved || !fs::exists(file.path)) write(file, lock);
  }
}

void LockFiles::write(LockFile& file, const Lock& lock) {
  try {
    update_lock(file.path, file.forgotten.value_or(file.saved), lock);
  } catch (Error& error) {
    if (error.fault() == Fault::cancelled) throw;
    error.add_context("cannot save the lock " + file.path.native());
    error.add_hint_if_none("keep it in a writable place with --lock FILE");
    throw;
  }
  file.saved = lock;
  file.forgotten.reset();
}

}  // namespace ww::lock
