// The options that several commands take. cli/request.h makes a run's settings of them.
#pragma once

#include "app/cli/command.h"
#include "core/base/error.h"

namespace ww::cli {

std::vector<Option> joined(std::initializer_list<std::vector<Option>> groups);

Option cache_dir_option();
Option state_dir_option();
Option report_dir_option();
Option rules_option();
Option ca_file_option();
Option arch_option();
Option upgrade_option();
Option bisect_timeout_option();
Option node_cache_option();

std::vector<Option> engine_options();
std::vector<Option> fetch_options();
std::vector<Option> remote_cache_options();
std::vector<Option> cluster_options();

Operands recipe_operands();
// Those of every command that plans recipes.
std::vector<Option> project_options();
std::vector<Option> workload_options();
// The same, and those that say how steps are run.
std::vector<Option> session_options();

Option exclude_option();
Option isa_option();
Option wheel_threads_option();

unsigned wheel_threads(const Arguments& arguments);

// Calls `action` for each wheel named, going on after one fails. Returns the highest exit code.
int for_each_wheel(const Arguments& arguments, const std::function<int(const std::string&)>& action);

}  // namespace ww::cli
