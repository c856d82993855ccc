#include "plan/plan.h"

namespace ww::plan {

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

std::vector<StepId> Plan::downloads() const {
  std::vector<StepId> steps = engine::all_steps(graph);
  std::erase_if(steps, [&](StepId id) {
    return graph[index_of(id)].operation->effects().network != engine::Network::pinned;
  });
  return steps;
}

}  // namespace ww::plan
