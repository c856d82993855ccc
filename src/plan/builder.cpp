#include "plan/builder.h"

#include <fmt/core.h>

#include "base/text.h"

namespace ww::plan {
namespace {

bool does_the_same(const engine::Step& a, const engine::Step& b) {
  return a.inputs == b.inputs && a.after == b.after && a.watches == b.watches && a.skip == b.skip &&
         a.info.title == b.info.title && a.operation->settings() == b.operation->settings();
}

const recipe::LockEntry* find_entry(const recipe::Lock& lock, const std::string& name) {
  const auto found = lock.entries.find(name);
  return found == lock.entries.end() ? nullptr : &found->second;
}

}  // namespace

engine::StepInfo Builder::info(const std::string& target, const std::string& name, std::string title) const {
  const std::string host = target.empty() ? recipe_ : recipe_ + "/" + target;
  return {.name = host + "/" + replace_all(name, " ", "-"),
          .recipe = recipe_,
          .target = target,
          .title = std::move(title)};
}

StepId Builder::add(engine::Step step) {
  // A secret may have found its way into an output, and from there into the next.
  for (const auto& [input, producer] : step.inputs)
    step.shareable = step.shareable && plan_.graph[index_of(producer)].shareable;
  const std::string name = step.info.name;
  for (int count = 2;; ++count) {
    const auto [slot, is_new] =
        plan_.by_name.try_emplace(step.info.name, static_cast<StepId>(plan_.graph.size()));
    if (is_new) {
      plan_.graph.push_back(std::move(step));
      return slot->second;
    }
    if (does_the_same(plan_.graph[index_of(slot->second)], step)) return slot->second;
    step.info.name = fmt::format("{}+{}", name, count);
  }
}

const recipe::LockEntry* Builder::previous(const std::string& name) const {
  return find_entry(answers_.lock, name);
}

Pin Builder::pin(const std::string& name, const std::vector<std::string>& asked, const MakeQuery& make_query,
                 const Preset& preset) {
  const auto fits = [&](const recipe::LockEntry* entry) { return entry != nullptr && entry->asked == asked; };
  const recipe::LockEntry* entry = find_entry(pinned(), name);
  if (entry != nullptr && !fits(entry)) {
    // One name, two questions: matrix records with different tools, say. They must not displace each other.
    return pin(fmt::format("{} ({})", name, Digest::of(join(asked, "\n")).short_hex()), asked, make_query,
               preset);
  }
  if (entry != nullptr) return {.entry = entry};

  entry = previous(name);
  if (!fits(entry) && preset) entry = preset();
  if (entry != nullptr && fits(entry)) return {.entry = &(plan_.pinned[recipe_].entries[name] = *entry)};
  return add_query({.recipe = recipe_, .entry = name, .asked = asked}, make_query);
}

Pin Builder::pin(const std::string& name, const std::vector<std::string>& asked, const MakeQuery& make_query,
                 const recipe::LockEntry* preset) {
  return pin(name, asked, make_query, [preset] { return preset; });
}

Pin Builder::ask(const std::string& name, const MakeQuery& make_query) {
  if (const recipe::LockEntry* entry = find_entry(answers_.for_this_run, name)) return {.entry = entry};
  return add_query({.recipe = recipe_, .entry = name, .for_lock = false}, make_query);
}

Pin Builder::add_query(Query query, const MakeQuery& make_query) {
  // A second question under one name waits for the first one's answer, and then gets a name of its own.
  for (const Query& earlier : plan_.queries) {
    if (earlier.recipe == query.recipe && earlier.entry == query.entry) return {.query = earlier.step};
  }
  engine::Step step = make_query();
  // So that recipes which follow one branch get one commit.
  if (step.reuse == engine::Reuse::never) step.reuse = engine::Reuse::within_run;
  query.step = add(std::move(step));
  plan_.queries.push_back(query);
  return {.query = query.step};
}

}  // namespace ww::plan
