// Finds what became of each wheel that a run's plan had as due.
#pragma once

#include "core/store/store.h"
#include "exec/planner/plan.h"
#include "reporting/report/run.h"

namespace ww::run {

// Fills in `run.release`.
void list_release(report::Run& run, const planner::Plan& plan, const store::Store& store);

}  // namespace ww::run
