// Merges several runs, such as the shards of one build, into one.
#pragma once

#include "reporting/report/run.h"

namespace ww::report {

// A step that several of them have counts once: by a failure if there is one, or else by a run that did the
// work. `runs` must not be empty.
Run merge_runs(const std::vector<Run>& runs);

}  // namespace ww::report
