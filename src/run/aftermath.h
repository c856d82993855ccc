// What follows a build once it is in the history: --bisect, the recap, and the recipes' `notify`.
#pragma once

#include "run/reporting.h"

namespace ww::run {

// Returns the exit code. `time_left` is that of --timeout, which bounds the bisecting but not the telling.
int conclude_build(const Request& request, const std::vector<recipe::Recipe>& recipes, Reporting& reporting,
                   std::optional<Seconds> time_left);

}  // namespace ww::run
