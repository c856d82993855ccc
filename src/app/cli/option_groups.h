// The headings under which help lists a command's options.
#pragma once

#include "app/cli/command.h"

namespace ww::cli {

// In the order of the help. A command with few options has one group.
std::vector<std::pair<std::string, std::vector<Option>>> options_in_groups(const Command& command);

}  // namespace ww::cli
