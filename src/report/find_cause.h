// Gives a failed step its cause: from the facts of how it ended first, and then from its log.
#pragma once

#include "diagnose/diagnoser.h"
#include "engine/events.h"

namespace ww::report {

// `log` is a path, and may be empty or gone.
diagnose::Cause find_cause(const engine::Failure& failure, const std::string& log,
                           const diagnose::Diagnoser& diagnoser);

// The same for one cause under different Pythons, or on different nights.
std::string signature(const diagnose::Cause& cause);
// The same whatever the numbers in it, since an edit elsewhere moves its line.
std::string loose_signature(const diagnose::Cause& cause);

}  // namespace ww::report
