// The options that several commands take. cli/request.h reads their values.
#pragma once

#include "cli/command.h"

namespace ww::cli {

std::vector<Option> joined(std::initializer_list<std::vector<Option>> groups);

Option cache_dir_option();
Option state_dir_option();
Option report_dir_option();
Option rules_option();
Option ca_file_option();
Option node_cache_option();

std::vector<Option> engine_options();
std::vector<Option> fetch_options();
std::vector<Option> remote_cache_options();
std::vector<Option> cluster_options();

Operands recipe_operands();
// Those of every command that plans recipes.
std::vector<Option> workload_options();
// The same, and those that say how steps are run.
std::vector<Option> session_options();

}  // namespace ww::cli
