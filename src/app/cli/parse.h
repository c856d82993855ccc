// Parses a command line with CLI11, and runs the command that it names.
#pragma once

#include "app/cli/command.h"

namespace ww::cli {

// `words` begin with the command's name. Nothing if they ask for help, which has then been printed.
std::optional<Arguments> parse_arguments(const Command& command, const std::vector<std::string>& words);

// Returns the exit code.
int dispatch(const std::vector<std::string>& words);

}  // namespace ww::cli
