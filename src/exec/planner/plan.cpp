#include "exec/planner/plan.h"
#include <fmt/core.h>
#include <algorithm>
#include "core/base/error.h"
#include "core/base/text.h"

namespace ww::planner {

std::vector<Query> Plan::ready_queries(const std::vector<std::string>& goals) const {
  if (queries.empty()) return {};
  std::vector<bool> is_query(graph.size());
  for (const Query& query : queries) is_query[index_of(query.step)] = true;
  std::vector<bool> follows_query(graph.size());
  for (std::size_t index = 0; index < graph.size(); ++index) {
    for (const StepId need : graph[index].needs()) {
      if (is_query[index_of(need)] || follows_query[index_of(need)]) follows_query[index] = true;
    }
  }
  std::vector<Query> ready = queries;
  std::erase_if(ready, [&](const Query& query) { return follows_query[index_of(query.step)]; });
  std::vector<StepId> wanted;
  for (const std::string& goal : goals) {
    const std::vector<StepId> found = matching(goal);
    if (found.empty()) return ready;
    wanted.insert(wanted.end(), found.begin(), found.end());
  }
  if (goals.empty()) return ready;
  wanted = engine::closure_of(graph, wanted);
  // Those that targets share always run: until they have, more steps may come to have the name.
  std::erase_if(ready, [&](const Query& query) {
    return !graph[index_of(query.step)].info.target.empty() &&
           !std::ranges::binary_search(wanted, query.step);
  });
  return ready;
}

std::vector<StepId> Plan::matching(const std::string& name) const {
  if (by_name.contains(name)) return {by_name.at(name)};
  std::vector<StepId> found;
  for (const auto& [each, id] : by_name) {
    if (engine::stands_for_step(name, each)) found.push_back(id);
  }
  return found;
}

std::vector<StepId> Plan::find(const std::string& name) const {
  if (std::vector<StepId> found = matching(name); !found.empty()) return found;
  std::vector<std::string> names;
  for (const auto& [each, id] : by_name)
    names.insert(names.end(), {each, each.substr(each.find('/') + 1), each.substr(each.rfind('/') + 1)});
  const std::optional<std::string> meant = closest_match(name, names);
  throw Error(Fault::input, fmt::format("there is no step '{}'", name),
              meant ? fmt::format("did you mean '{}'?", *meant) : "`wheelworks plan` lists the steps");
}

std::vector<StepId> Plan::downloads() const {
  std::vector<StepId> steps = engine::all_steps(graph);
  std::erase_if(steps, [&](StepId id) {
    return graph[index_of(id)].operation->effects().network != engine::Network::pinned;
  });
  return steps;
}

}  // namespace ww::planner
