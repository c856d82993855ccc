// Writes and reads report.json, which holds a whole run but its locks, so it is also what the history saves.
#pragma once

#include "reporting/report/run.h"

namespace ww::report {

std::string format_json(const Run& run);
// Throws Fault::input for text that format_json() did not write, or that a later format did.
Run parse_json(std::string_view text);

// One line.
std::string format_json(const diagnose::Cause& cause);

}  // namespace ww::report
