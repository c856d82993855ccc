#include "cli/lock_files.h"

#include <fmt/core.h>

#include "base/text.h"
#include "recipe/entries.h"

namespace ww::cli {
namespace {

const recipe::LockEntry* find_entry(const recipe::Lock& lock, const std::string& name) {
  const auto found = lock.entries.find(name);
  return found == lock.entries.end() ? nullptr : &found->second;
}

}  // namespace

LockFiles::LockFiles(const std::vector<recipe::Recipe>& recipes, LockPolicy policy)
    : policy_(std::move(policy)) {
  if (policy_.path && recipes.size() > 1) {
    throw Error(Fault::input, "--lock names one file, but there are several recipes",
                "build them one at a time");
  }
  if (policy_.frozen && (policy_.follow_refs || policy_.start_afresh)) {
    throw Error(Fault::input, "--locked forbids the changes to the lock that the other options ask for",
                "leave one out");
  }
  for (const recipe::Recipe& recipe : recipes) {
    LockFile& file = files_[recipe.name];
    file.path = policy_.path.value_or(recipe::lock_path_for(recipe.path));
    if (!policy_.start_afresh) file.saved = recipe::load_lock(file.path);
    recipe::Lock& lock = answers_[recipe.name].lock = file.saved;
    if (policy_.follow_refs)
      std::erase_if(lock.entries, [](const auto& entry) { return recipe::PinnedCommit::is(entry.second); });
  }
}

std::vector<fs::path> LockFiles::paths() const {
  std::vector<fs::path> paths;
  paths.reserve(files_.size());
  for (const auto& [recipe, file] : files_) paths.push_back(file.path);
  return paths;
}

void LockFiles::take_plan(const plan::Plan& plan) {
  for (auto& [recipe, file] : files_) {
    std::vector<std::string> lacking;
    for (const auto& [name, entry] : plan.pinned.at(recipe).entries) {
      file.used.entries[name] = entry;
      const recipe::LockEntry* saved = find_entry(file.saved, name);
      if (saved == nullptr || *saved != entry) lacking.push_back(name);
    }
    for (const plan::Query& query : plan.queries) {
      if (query.recipe == recipe && query.for_lock) lacking.push_back(query.entry);
    }
    std::erase_if(lacking, [&](const std::string& name) { return plan.optional_entries.contains(name); });
    if (!policy_.frozen || lacking.empty()) continue;
    const std::string problem =
        fs::exists(file.path) ? "is out of date for: " + join(lacking, "; ") : "does not exist";
    throw Error(Fault::input, fmt::format("--locked: the lock {} {}", file.path.native(), problem),
                "run `wheelworks lock` on the recipe, and commit the result");
  }
}

void LockFiles::take_answer(const plan::Query& query, recipe::LockEntry answer) {
  answer.asked = query.asked;
  plan::Answers& answers = answers_.at(query.recipe);
  (query.for_lock ? answers.lock : answers.for_this_run).entries[query.entry] = std::move(answer);
}

void LockFiles::save_additions() {
  if (policy_.frozen) return;
  for (auto& [recipe, file] : files_) {
    recipe::Lock lock = file.saved;
    for (const auto& [name, entry] : file.used.entries) lock.entries[name] = entry;
    if (lock != file.saved) write(file, lock);
  }
}

void LockFiles::save_used_only() {
  if (policy_.frozen) return;
  for (auto& [recipe, file] : files_) {
    if (file.used != file.saved || !fs::exists(file.path)) write(file, file.used);
  }
}

void LockFiles::write(LockFile& file, const recipe::Lock& lock) {
  try {
    write_file_atomically(fs::weakly_canonical(file.path), recipe::format_lock(lock));
  } catch (const Error& error) {
    throw Error(error.fault(),
                fmt::format("cannot save the lock {}: {}", file.path.native(), error.message()),
                error.hint().empty() ? "keep it in a writable place with --lock FILE" : error.hint());
  }
  file.saved = lock;
}

}  // namespace ww::cli
