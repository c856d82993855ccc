// Writes a project's command as a line of a recipe's script. Nothing here reads the command: a shell does.
#pragma once

#include <map>
#include <string>

namespace ww::cibuildwheel {

// By a placeholder such as "{project}", the word of a shell that stands for it.
using Placeholders = std::map<std::string, std::string>;

// {project} and {package}.
Placeholders placeholders_of_source(const std::string& subdir);

// "sh -c '...'", which gets the command with the placeholders' values put in as plain text, whatever quotes
// they stand in. "#{project}" stands for the placeholder itself. Nothing for a blank command.
std::string as_sh_command(std::string_view command, const Placeholders& placeholders);

}  // namespace ww::cibuildwheel
