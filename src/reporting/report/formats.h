// Formats a run for people, for other programs and for browsers.
#pragma once

#include "reporting/report/run.h"
#include "reporting/report/style.h"

namespace ww::report {

// One suite for each line of the recap, and one case for each step.
std::string format_junit(const Run& run);
// Chrome's trace event format, which Perfetto opens.
std::string format_trace(const Run& run);
// Needs report.css beside it: Jenkins forbids scripts and inline styles.
std::string format_html(const Run& run);
// The same holds for this one, a grid of targets by runs. The oldest run comes first.
std::string format_history_html(const std::vector<Run>& runs);

// Printable text that stays text inside an XML or HTML element or attribute.
std::string markup_text(std::string_view text);
// An element of such text. `css_class` may be empty.
std::string element(std::string_view tag, std::string_view css_class, std::string_view text);
std::string html_page(std::string_view title, const std::string& head, const std::string& content);

// For report.json and the history.
std::string format_json(const Run& run);
// Throws Fault::input for text that format_json() did not write, or that a later format did.
Run parse_json(std::string_view text);

// One line.
std::string format_json(const diagnose::Cause& cause);

// The recap is the text that ends a run. Its first part is Ansible's to the column, so that existing log
// parsers read it.
std::string format_recap(const Run& run, const Style& style);

// For cron's mail, which is read from the top: the causes come first, and the rest is kept short.
std::string format_mail(const Run& run, const Style& style);

}  // namespace ww::report
