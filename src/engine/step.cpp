#include "engine/step.h"

#include <algorithm>

namespace ww::engine {

std::vector<StepId> Step::needs() const {
  std::vector<StepId> all = after;
  all.insert(all.end(), watches.begin(), watches.end());
  for (const auto& [name, step] : inputs) all.push_back(step);
  std::sort(all.begin(), all.end());
  all.erase(std::unique(all.begin(), all.end()), all.end());
  return all;
}

bool Step::is_skipped_with(StepId need) const {
  return !accepts_skipped && std::ranges::count(watches, need) == 0;
}

std::vector<StepId> all_steps(const Graph& graph) {
  std::vector<StepId> steps;
  steps.reserve(graph.size());
  for (std::size_t index = 0; index < graph.size(); ++index) steps.push_back(static_cast<StepId>(index));
  return steps;
}

std::vector<StepId> closure_of(const Graph& graph, const std::vector<StepId>& goals) {
  std::vector<bool> wanted(graph.size());
  for (const StepId goal : goals) wanted[index_of(goal)] = true;
  for (std::size_t index = graph.size(); index-- > 0;) {
    if (!wanted[index]) continue;
    for (const StepId need : graph[index].needs()) wanted[index_of(need)] = true;
  }
  std::vector<StepId> steps = all_steps(graph);
  std::erase_if(steps, [&](StepId step) { return !wanted[index_of(step)]; });
  return steps;
}

}  // namespace ww::engine
