// The reports for other programs and for browsers.
#pragma once

#include "report/run.h"

namespace ww::report {

// One suite for each line of the recap, and one case for each step.
std::string format_junit(const Run& run);
// Chrome's trace event format, which Perfetto opens.
std::string format_trace(const Run& run);
// Needs report.css beside it: Jenkins forbids scripts and inline styles.
std::string format_html(const Run& run);

// Printable text that stays text inside an XML or HTML element or attribute.
std::string markup_text(std::string_view text);

}  // namespace ww::report
