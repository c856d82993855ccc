#include "core/engine/forecast.h"

#include "core/engine/worker.h"
#include "core/store/results.h"

namespace ww::engine {
namespace {

using State = Forecast::State;

std::optional<Result> look(const Step& step, const Manifest& manifest, const store::Store& store,
                           const Cancellation& cancel) {
  try {
    Result result = step.operation->run({.info = step.info,
                                         .store = store,
                                         .inputs = manifest.inputs,
                                         .cancel = cancel,
                                         .log = [](std::string_view) {},
                                         .emit = [](const EventBody&) {},
                                         .key = manifest.key()});
    if (!result.failure) return result;
  } catch (const Error& error) {
    // The step would run, and report its fault then.
    if (error.fault() == Fault::cancelled) throw;
  }
  return std::nullopt;
}

std::optional<State> state_from_needs(const Step& step, const std::vector<Forecast>& earlier) {
  if (step.skip) return State::skipped;
  std::optional<State> state;
  for (const StepId need : step.needs()) {
    const State theirs = earlier[index_of(need)].state;
    if (theirs == State::skipped && step.is_skipped_with(need)) return State::skipped;
    if (theirs == State::would_run || theirs == State::waiting) state = State::waiting;
  }
  for (const StepId other : step.awaits) {
    const State theirs = earlier[index_of(other)].state;
    if (theirs == State::would_run || theirs == State::waiting) state = State::waiting;
  }
  return state;
}

}  // namespace

std::vector<Forecast> forecast(const Graph& graph, const store::Store& store, const Cancellation& cancel) {
  std::vector<Forecast> all;
  for (const Step& step : graph) {
    if (const std::optional<State> state = state_from_needs(step, all)) {
      all.push_back({.state = *state});
      continue;
    }
    const Manifest manifest = manifest_of(step, [&](StepId input) { return all[index_of(input)].output; });
    std::optional<Digest> output;
    if (may_read_cache(step, CacheUse::normal)) output = store::find_result(store, manifest.key());
    if (const auto seen = !output && step.is_quick ? look(step, manifest, store, cancel) : std::nullopt) {
      if (seen->skipped) {
        all.push_back({.state = State::skipped});
        continue;
      }
      output = seen->output;
    }
    all.push_back(
        {.state = output ? State::cached : State::would_run, .manifest = manifest, .output = output});
  }
  return all;
}

}  // namespace ww::engine
