// Gives a failed step its cause: from the facts of how it ended first, and then from its log.
#pragma once

#include "reporting/diagnose/diagnoser.h"
#include "reporting/report/run.h"

namespace ww::report {

// `log` is a path, and may be empty or gone.
diagnose::Cause find_cause(const engine::Failure& failure, const std::string& log,
                           const diagnose::Diagnoser& diagnoser);

// Makes a step that was cut short one that has run out of time, with the end of its log as evidence.
void mark_as_hung(StepRecord& step, const std::string& message, const std::string& hint = {});

// A signature is the same for one cause under different Pythons, or on different nights.
std::string signature(const diagnose::Cause& cause);
// A loose one also leaves out numbers, since an edit elsewhere moves the line of an error.
std::string loose_signature(const diagnose::Cause& cause);

}  // namespace ww::report
