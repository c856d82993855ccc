// Does what follows a build once it is in the history: --bisect, the recap, and the recipes' `notify`.
#pragma once

#include "app/run/reporting.h"

namespace ww::run {

// With --bisect, adds to `run` and its reports what caused a new failure. `time_left` is that of --timeout.
void bisect_new_failure(Request request, report::Run& run, std::optional<Seconds> time_left);

// Shows the recap and tells people. Returns the exit code.
int conclude_build(const Request& request, const std::vector<recipe::Recipe>& recipes, Reporting& reporting);

}  // namespace ww::run
