#include "query/plan.h"
#include <fmt/core.h>
#include "base/error.h"
#include "base/text.h"

namespace ww::query {

std::vector<Query> Plan::ready_queries() const {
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
  return ready;
}

std::vector<StepId> Plan::find(const std::string& name) const {
  if (by_name.contains(name)) return {by_name.at(name)};
  std::vector<StepId> found;
  std::vector<std::string> names;
  for (const auto& [each, id] : by_name) {
    if (each.ends_with("/" + name)) found.push_back(id);
    names.insert(names.end(), {each, each.substr(each.find('/') + 1), each.substr(each.rfind('/') + 1)});
  }
  if (!found.empty()) return found;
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

}  // namespace ww::query
