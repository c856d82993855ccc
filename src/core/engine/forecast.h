// A Forecast says what a run would do with a step. It is found without running any step but the quick ones.
#pragma once

#include "core/engine/manifest.h"

namespace ww::engine {

struct Forecast {
  enum class State : std::uint8_t {
    cached,
    would_run,
    waiting,  // on a step that would run, so its own key is not known yet
    skipped,
  };

  State state = State::waiting;
  std::optional<Manifest> manifest;
  std::optional<Digest> output;
};

// By step.
std::vector<Forecast> forecast(const Graph& graph, const store::Store& store, const Cancellation& cancel);

}  // namespace ww::engine
