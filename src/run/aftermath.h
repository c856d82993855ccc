// What follows a build once it is in the history: --bisect, the recap, and the recipes' `notify`.
#pragma once

#include "run/reporting.h"

namespace ww::run {

// Returns whether all who were to be notified have been.
bool conclude_build(const Request& request, const std::vector<recipe::Recipe>& recipes, Reporting& reporting);

}  // namespace ww::run
