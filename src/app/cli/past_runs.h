// Completes a command line from an earlier run: one that it names, or the last build.
#pragma once

#include "app/cli/command.h"
#include "app/run/request.h"
#include "model/recipe/recipe.h"

namespace ww::cli {

// Finds the past run that a command line names, and turns it into a request for --replay.

// Reads a run and its locks from the history: the newest, if `number` is empty.
report::Run load_run(const Arguments& arguments, const std::string& number);

inline const Option replay_option{
    .name = "--replay",
    .value_name = "RUN",
    .help = "Take the recipes, pins and date of this past run: its number, or its report folder"};
// For arguments with --replay. Completes them with the recipes and options of the past run's command line.
run::Request replay_request(Arguments& arguments);

// Lets `why STEP` and `shell STEP` stand alone: they take the recipes and the options of the last build.

inline const Operands step_operands{
    .name = "STEP",
    .help = "A step's name, or the end of it; then recipes (default: those of the last build)",
    .least = 1,
    .most = -1};

void remember_invocation(const Arguments& arguments, const std::vector<recipe::Recipe>& recipes);

// `arguments` without its first operand, the step. If that leaves no recipe, the rest comes from the last
// build in this folder, or else from the last build of the recipe that the step's name starts with.
Arguments arguments_for_step(Arguments arguments);

}  // namespace ww::cli
