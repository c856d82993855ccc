// A project's commands, as a recipe has them.
#pragma once

#include <map>
#include <optional>
#include <string>

namespace ww::cibuildwheel {

// Writes a project's command as a line of a recipe's script. Nothing here reads the command: a shell does.

// By a placeholder such as "{project}", the word of a shell that stands for it.
using Placeholders = std::map<std::string, std::string>;

// {project} and {package}.
Placeholders placeholders_of_source(const std::string& subdir);

// "sh -c '...'", which gets the command with the placeholders' values put in as plain text, whatever quotes
// they stand in. "#{project}" stands for the placeholder itself. Nothing for a blank command.
std::string as_sh_command(std::string_view command, const Placeholders& placeholders);

// A project's `repair-wheel-command`, where the built-in repair can do the same.
// The options of `auditwheel repair` as keys of `repair`, if it has no others.
std::optional<std::string> native_repair(const std::string& whole);

}  // namespace ww::cibuildwheel
