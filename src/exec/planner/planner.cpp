#include "exec/planner/planner.h"

#include <fmt/core.h>

#include "core/base/text.h"
#include "core/engine/manifest.h"

namespace ww::planner {
namespace {

// Without the fields in which an entry may differ and still answer the question.
lock::Key essence_of(lock::Key key, bool is_shared) {
  key.digest.clear();
  if (!is_shared) return key;
  return {.kind = key.kind, .python = key.python, .purpose = key.purpose, .own_wheels = key.own_wheels};
}

}  // namespace

engine::StepInfo Planner::info(const std::string& target, const std::string& name, std::string title) const {
  const std::string host = target.empty() ? recipe_.name : recipe_.name + "/" + target;
  return {.name = host + "/" + replace_all(name, " ", "-"),
          .recipe = recipe_.name,
          .target = target,
          .title = std::move(title)};
}

Digest Planner::identity_of(const engine::Step& step) {
  const auto of_need = [&](StepId need) {
    if (!identities_.contains(need)) identities_[need] = identity_of(plan_.graph[index_of(need)]);
    return identities_[need];
  };
  Hasher identity;
  identity.update(engine::manifest_of(step, of_need).text() + (step.skip ? "skipped" : "") + step.info.title);
  for (const StepId need : step.after) identity.update(of_need(need).hex());
  return identity.finish();
}

StepId Planner::add(engine::Step step) {
  const std::string name = step.info.name;
  for (int count = 2; plan_.by_name.contains(step.info.name); ++count) {
    const StepId namesake = plan_.by_name.at(step.info.name);
    const engine::Step& other = plan_.graph[index_of(namesake)];
    if (identity_of(other) == identity_of(step) && other.watches == step.watches) return namesake;
    step.info.name = fmt::format("{}+{}", name, count);
  }
  StepId& id = plan_.by_name[step.info.name];
  return id = engine::append(plan_.graph, std::move(step));
}

std::optional<lock::Key> Planner::answering_entry(const Question& question) const {
  const lock::Entry* own = previous(question.key);
  if (own != nullptr && own->asked == question.asked) return question.key;
  // The question's own entry comes before those of other records.
  for (const bool is_shared : {false, question.is_shared}) {
    const lock::Key wanted = essence_of(question.key, is_shared);
    std::optional<lock::Key> found;
    for (const auto& [key, entry] : answers_.lock.entries) {
      if (entry.asked != question.asked || essence_of(key, is_shared) != wanted) continue;
      // An entry that no run has used since an update is out of date, and nothing shows which that is.
      if (found && *previous(*found) != entry) return std::nullopt;
      if (!found) found = key;
    }
    if (found) return found;
  }
  return std::nullopt;
}

lock::Entry Planner::pin_entry(Question question) {
  const auto is_taken = [&](const lock::Key& key) {
    const lock::Entry* entry = pinned().find(key);
    return entry != nullptr && entry->asked != question.asked;
  };
  // One key may have two questions, as when matrix records have different tools. Neither may displace the
  // other.
  while (is_taken(question.key)) question.key = question.key.apart_for(question.asked);
  if (const lock::Entry* entry = pinned().find(question.key)) return *entry;
  std::optional<lock::Entry> found;
  if (const std::optional<lock::Key> key = answering_entry(question)) {
    found = *previous(*key);
    // An entry keeps its digest, so that the order of the questions does not change the lock.
    const bool is_own = essence_of(*key, false) == essence_of(question.key, false);
    if (!is_own && answers_.is_frozen) plan_.shared_pins.emplace(question.key, *key);
    if ((is_own || answers_.is_frozen) && !is_taken(*key)) question.key = *key;
  }
  if (!found && question.preset) found = question.preset();
  if (!found)
    throw Unanswered(add_query({.recipe = recipe_.name, .entry = question.key, .asked = question.asked},
                               question.make_query));
  found->asked = question.asked;
  return plan_.pinned[recipe_.name].entries[question.key] = *found;
}

lock::Entry Planner::ask(engine::Step query) {
  const lock::Key key{.digest = identity_of(query).hex()};
  if (const lock::Entry* entry = answers_.for_this_run.find(key)) return *entry;
  throw Unanswered(
      add_query({.recipe = recipe_.name, .entry = key, .for_lock = false}, [&] { return query; }));
}

StepId Planner::add_query(Query query, const std::function<engine::Step()>& make_query) {
  // A second question under one key waits for the first one's answer, and then gets a key of its own.
  for (const Query& earlier : plan_.queries) {
    if (earlier.recipe == query.recipe && earlier.entry == query.entry) return earlier.step;
  }
  query.step = add(make_query());
  plan_.queries.push_back(query);
  return query.step;
}

}  // namespace ww::planner
