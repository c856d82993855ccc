#include "core/engine/engine.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/base/version.h"
#include "core/engine/manifest.h"
#include "core/store/results.h"

namespace ww::engine {
namespace {

bool is_failure(Status status) {
  return status == Status::failed || status == Status::unreachable;
}

}  // namespace

std::optional<Digest> output_of(const Outcomes& outcomes, StepId step) {
  const std::optional<Outcome>& outcome = outcomes[index_of(step)];
  return outcome ? outcome->output : std::nullopt;
}

Engine::Engine(const store::Store& store, EventBus& events, Cancellation& cancel, EngineSettings settings)
    : store_(store),
      events_(events),
      cancel_(cancel),
      settings_(std::move(settings)),
      worker_(store, events, cancel, settings_.worker),
      journal_(store, settings_.recipes) {}

void Engine::announce(const Graph& graph, const std::vector<StepId>& steps) {
  for (const StepId id : steps) {
    const Step& step = graph[index_of(id)];
    std::vector<std::string> needs;
    for (const StepId need : step.needs()) needs.push_back(graph[index_of(need)].info.name);
    for (const StepId other : step.awaits) {
      if (std::ranges::binary_search(steps, other)) needs.push_back(graph[index_of(other)].info.name);
    }
    const auto [known, is_new] = announced_.try_emplace(step.info.name, needs);
    if (!is_new && known->second == needs) continue;
    known->second = needs;
    events_.emit(StepPlanned{.step = step.info, .needs = std::move(needs)});
  }
}

void Engine::note_if_upgraded(const StepInfo& step) {
  const JournalEntry* last = has_noted_upgrade_ ? nullptr : journal_.find(step);
  const std::optional<Manifest> manifest = last != nullptr ? Manifest::load(store_, last->key) : std::nullopt;
  const std::string version = manifest ? manifest->program_version() : "";
  if (version.empty() || version == code_version()) return;
  has_noted_upgrade_ = true;
  events_.emit(Notice{.text = fmt::format("steps ran again because wheelworks has changed from {} to {}, and "
                                          "each version keeps its own results",
                                          version, code_version())});
}

void Engine::record(const Step& step, const Outcome& outcome) {
  {
    const std::scoped_lock guard(finished_mutex_);
    finished_[step.info.name] = outcome;
  }
  if (outcome.changed) note_if_upgraded(step.info);
  journal_.record(step.info, outcome);
  RemoteCache* remote = settings_.worker.remote;
  // Only what the local cache itself has kept is shared, and so no rescued result.
  if (remote != nullptr && step.traits.shareable && outcome.key && outcome.output &&
      store::read_result(store_.layout(), *outcome.key) == outcome.output) {
    remote->offer(*outcome.key, *outcome.output, outcome.changed);
  }
  if (outcome.output) {
    for (const Finding& warning : stored_warnings(store_, *outcome.output))
      events_.emit(Notice::warning(step.info.name, warning));
  }
  events_.emit(StepFinished{.step = step.info.name, .outcome = outcome});
  const bool is_final = !outcome.failure || outcome.failure->needs.empty();
  if (settings_.fail_fast && is_failure(outcome.status) && is_final) cancel_.request();
}

void Engine::report_unreached(const Graph& graph, const std::vector<StepId>& goals) {
  const std::vector<StepId> steps = closure_of(graph, goals);
  announce(graph, steps);
  for (const StepId id : steps) {
    const Step& step = graph[index_of(id)];
    if (finished_.contains(step.info.name)) continue;
    const bool blocked = std::ranges::any_of(step.needs(), [&](StepId need) {
      const Status status = finished_.at(graph[index_of(need)].info.name).status;
      return is_failure(status) || status == Status::blocked;
    });
    record(step, {.status = blocked ? Status::blocked : Status::cancelled});
  }
}

std::optional<Outcome> Engine::outcome_of(const std::string& step) const {
  const std::scoped_lock guard(finished_mutex_);
  const auto found = finished_.find(step);
  return found == finished_.end() ? std::nullopt : std::optional(found->second);
}

int Engine::exit_code() const {
  std::set<Fault> faults;
  for (const auto& [name, outcome] : finished_) {
    if (is_failure(outcome.status) && outcome.failure) faults.insert(outcome.failure->fault);
  }
  // A broken machine makes steps fail, so it comes first. A dead mirror must not hide a real failure.
  for (const Fault fault :
       {Fault::surroundings, Fault::damaged_cache, Fault::step, Fault::input, Fault::unreachable}) {
    if (faults.contains(fault)) return exit_code_for(fault);
  }
  return 0;
}

}  // namespace ww::engine
