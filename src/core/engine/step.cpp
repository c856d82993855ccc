#include "core/engine/step.h"
#include "core/base/text.h"

#include <algorithm>

namespace ww::engine {

std::vector<StepId> Step::needs() const {
  std::vector<StepId> all = after;
  all.insert(all.end(), watches.begin(), watches.end());
  for (const auto& [name, step] : inputs) {
    if (!contains(awaits, step)) all.push_back(step);
  }
  std::sort(all.begin(), all.end());
  all.erase(std::unique(all.begin(), all.end()), all.end());
  return all;
}

bool Step::is_skipped_with(StepId need) const {
  return !accepts_skipped && !contains(watches, need);
}

StepId append(Graph& graph, Step step) {
  const Effects effects = step.operation->effects();
  const bool touches_host = effects.reads_host || effects.writes_host;
  Traits& traits = step.traits = {};
  if (effects.network == Network::pinned || step.rerun == Rerun::never) traits.reuse = Reuse::always;
  if (effects.asks_world) traits.reuse = Reuse::within_run;
  const auto is_input = [&](StepId id) {
    return std::ranges::any_of(step.inputs, [&](const auto& input) { return input.second == id; });
  };
  const bool learns_statuses = !step.watches.empty() || !std::ranges::all_of(step.awaits, is_input);
  if (touches_host || learns_statuses || step.rerun == Rerun::always) traits.reuse = Reuse::never;
  traits.only_waits = touches_host || effects.asks_world || effects.network == Network::pinned;
  traits.shareable = effects.secrets.empty();
  step.is_quick = step.is_quick || effects.reads_host;
  if (touches_host) step.info.host_use = effects.writes_host ? HostUse::writes : HostUse::reads;
  step.info.has_shell = effects.runs_script;
  step.info.meets_world = touches_host || effects.asks_world || effects.network == Network::pinned;

  std::vector<std::string> own;
  if (effects.network == Network::host) own.emplace_back("network");
  if (effects.lasting_caches) own.emplace_back("lasting cache");
  if (effects.engine_options) own.emplace_back("engine options");
  // A secret may have found its way into an output, and from there into the next. So may a download.
  for (const auto& [name, input] : step.inputs) {
    const Traits& theirs = graph[index_of(input)].traits;
    traits.shareable = traits.shareable && theirs.shareable;
    traits.impurities.insert(theirs.impurities.begin(), theirs.impurities.end());
  }
  const std::string inherited = join({traits.impurities.begin(), traits.impurities.end()}, ", ");
  step.info.is_impure = !own.empty();
  step.info.not_hermetic =
      own.empty() && !inherited.empty() ? "through an input: " + inherited : join(own, ", ");
  traits.impurities.insert(own.begin(), own.end());
  graph.push_back(std::move(step));
  return static_cast<StepId>(graph.size() - 1);
}

std::set<std::string> secret_names(const Graph& graph) {
  std::set<std::string> names;
  for (const Step& step : graph) {
    if (!step.traits.shareable)
      std::ranges::copy(step.operation->effects().secrets, std::inserter(names, names.end()));
  }
  return names;
}

std::vector<StepId> all_steps(const Graph& graph) {
  std::vector<StepId> steps;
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
