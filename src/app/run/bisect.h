// Finds what broke a step between its last good run and a failing one: the source, a package or the recipe.
//
// Each probe is a run aside, with a commit and a lock of its own. It builds only the step and what that
// needs, and writes nothing but the cache.
#pragma once

#include "app/run/request.h"
#include "reporting/report/run.h"

namespace ww::run {

struct Bisection {
  bool has_culprit = false;
  std::string finding;  // one line
};

// The failed step so named, or else the first. Null if there is none.
const report::StepRecord* step_to_bisect(const report::Run& run, const std::string& name);

// `request` is as the failing run's was. Throws Fault::cancelled only for a signal, and not when the time is
// up.
Bisection bisect(const Request& request, const report::Run& failing, const report::StepRecord& step);

}  // namespace ww::run
