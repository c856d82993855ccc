#include "exec/planner/planner.h"

#include <fmt/core.h>

#include "core/base/text.h"
#include "core/engine/manifest.h"

namespace ww::planner {
namespace {

const lock::Entry* find_entry(const lock::Lock& lock, const std::string& name) {
  const auto found = lock.entries.find(name);
  return found == lock.entries.end() ? nullptr : &found->second;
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

const lock::Entry* Planner::previous(const std::string& name) const {
  return find_entry(answers_.lock, name);
}

std::optional<std::string> Planner::answering_entry(const Question& question) const {
  const lock::Entry* own = previous(question.name);
  if (own != nullptr && own->asked == question.asked) return question.name;
  if (question.subject.empty()) return std::nullopt;
  for (const auto& [name, entry] : answers_.lock.entries) {
    if (entry.asked == question.asked && contains(name, question.subject)) return name;
  }
  return std::nullopt;
}

Answered<lock::Entry> Planner::pin_entry(Question question) {
  const lock::Entry* entry = find_entry(pinned(), question.name);
  if (entry != nullptr && entry->asked == question.asked) return {*entry};
  if (entry != nullptr) {
    // One name, two questions: matrix records with different tools, say. They must not displace each other.
    question.name += fmt::format(" ({})", Digest::of(join(question.asked, "\n")).short_hex());
    return pin_entry(std::move(question));
  }
  std::optional<lock::Entry> found;
  if (const std::optional<std::string> name = answering_entry(question)) {
    found = *previous(*name);
    if (answers_.is_frozen) question.name = *name;
  }
  if (!found && question.preset) found = question.preset();
  if (!found)
    return {.query = add_query({.recipe = recipe_.name, .entry = question.name, .asked = question.asked},
                               question.make_query)};
  found->asked = question.asked;
  return {plan_.pinned[recipe_.name].entries[question.name] = *found};
}

Answered<lock::Entry> Planner::ask(engine::Step query) {
  const std::string identity = identity_of(query).hex();
  if (const lock::Entry* entry = find_entry(answers_.for_this_run, identity)) return {*entry};
  return {.query = add_query({.recipe = recipe_.name, .entry = identity, .for_lock = false},
                             [&] { return query; })};
}

StepId Planner::add_query(Query query, const std::function<engine::Step()>& make_query) {
  // A second question under one name waits for the first one's answer, and then gets a name of its own.
  for (const Query& earlier : plan_.queries) {
    if (earlier.recipe == query.recipe && earlier.entry == query.entry) return earlier.step;
  }
  query.step = add(make_query());
  plan_.queries.push_back(query);
  return query.step;
}

}  // namespace ww::planner
