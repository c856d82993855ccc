// Carries a request from start to exit code: signals, --timeout, the group, the reports and trimming the
// cache.
#pragma once

#include "app/run/session.h"

namespace ww::run {

// Runs `body` between the start of the reports and the recap, which follows whatever `body` throws. Returns
// the exit code. `afterwards` runs after the recap, unless a signal came, and may give another exit code.
int supervise(Request request, const std::function<void(Session&)>& body,
              const std::function<int(Session&, int exit_code)>& afterwards = {});

// Reports a fault that keeps a run from starting. `recipes` is empty if they have not been read. Returns the
// exit code, or throws the fault again if there is no run to report.
int end_with_early_fault(Request request, std::vector<recipe::Recipe> recipes, const Error& fault);

}  // namespace ww::run
