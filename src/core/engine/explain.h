// Says why a step would run, or why it last ran, by comparing two of its manifests.
#pragma once

#include "core/engine/forecast.h"
#include "core/engine/journal.h"

namespace ww::engine {

// Follows changed inputs up the graph, so the answer ends at the files and settings that a person changed.
std::string explain(const Graph& graph, const std::vector<Forecast>& forecasts, StepId step,
                    const store::Store& store, Journal& journal);

}  // namespace ww::engine
