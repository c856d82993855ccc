// Finds the past run that a command line names, and turns it into a request for --replay.
#pragma once

#include "app/cli/command.h"
#include "app/run/request.h"

namespace ww::cli {

// Reads a run and its locks from the history: the newest, if `number` is empty.
report::Run load_run(const Arguments& arguments, const std::string& number);

inline const Option replay_option{
    .name = "--replay",
    .value_name = "RUN",
    .help = "Take the recipes, pins and date of this past run: its number, or its report folder"};
// For arguments with --replay. Completes them with the recipes and options of the past run's command line.
run::Request replay_request(Arguments& arguments);

}  // namespace ww::cli
