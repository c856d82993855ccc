#include "cli/lock_files.h"

#include <fmt/core.h>

#include "base/text.h"

namespace ww::cli {
namespace {

bool asks_the_world(const engine::Step& step) {
  return step.reuse == engine::Reuse::within_run;
}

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
      std::erase_if(lock.entries, [](const auto& entry) { return entry.second.facts.contains("commit"); });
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
      if ((saved == nullptr || *saved != entry) && !file.derived.contains(name)) lacking.push_back(name);
    }
    for (const plan::Query& query : plan.queries) {
      if (query.recipe == recipe && asks_the_world(plan.graph[index_of(query.step)]))
        lacking.push_back(query.entry);
    }
    std::erase_if(lacking, [&](const std::string& name) { return plan.excused.contains(name); });
    if (!policy_.frozen || lacking.empty()) continue;
    const std::string problem =
        fs::exists(file.path) ? "is out of date for: " + join(lacking, "; ") : "does not exist";
    throw Error(Fault::input, fmt::format("--locked: the lock {} {}", file.path.native(), problem),
                "run `wheelworks lock` on the recipe, and commit the result");
  }
}

void LockFiles::take_answer(const plan::Query& query, const engine::Step& step, recipe::LockEntry answer) {
  answer.asked = query.asked;
  plan::Answers& answers = answers_.at(query.recipe);
  (query.for_lock ? answers.lock : answers.for_this_run).entries[query.entry] = std::move(answer);
  if (!asks_the_world(step)) files_.at(query.recipe).derived.insert(query.entry);
}

void LockFiles::save_additions() {
  if (policy_.frozen) return;
  for (auto& [recipe, file] : files_) {
    recipe::Lock lock = file.saved;
    bool has_news = false;
    for (const auto& [name, entry] : file.used.entries) {
      const recipe::LockEntry* saved = find_entry(file.saved, name);
      // A backend that gives the same answer under today's --set or date is no reason to touch the file.
      const bool same_answer = saved != nullptr && saved->facts == entry.facts && saved->files == entry.files;
      has_news = has_news || !same_answer || (saved->asked != entry.asked && !file.derived.contains(name));
      lock.entries[name] = entry;
    }
    if (has_news) write(file, lock);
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
