// Finds the past run that a command line names, and turns it into a request for --replay.
#pragma once

#include "app/cli/command.h"
#include "app/run/request.h"

namespace ww::cli {

// From the history, with its locks. The newest, if `number` is empty.
report::Run load_run(const Arguments& arguments, const std::string& number);

Option replay_option();
// For arguments with --replay. Completes them with the recipes and options of the past run's command line.
run::Request replay_request(Arguments& arguments);

}  // namespace ww::cli
