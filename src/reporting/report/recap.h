// The recap is the text that ends a run. Its first part is Ansible's to the column, so that existing log
// parsers read it.
#pragma once

#include "reporting/report/run.h"
#include "reporting/report/style.h"

namespace ww::report {

std::string format_recap(const Run& run, const Style& style);

// For cron's mail, which is read from the top: the causes come first, and the rest is kept short.
std::string format_mail(const Run& run, const Style& style);

}  // namespace ww::report
