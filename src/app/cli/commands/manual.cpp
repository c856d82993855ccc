// `wheelworks manual`: the man page, made from the commands' own descriptions.
#include <fmt/core.h>

#include "app/cli/command.h"
#include "core/base/text.h"
#include "core/base/version.h"

namespace ww::cli {
namespace {

constexpr const char* opening = R"(.nh
.ad l
.SH NAME
wheelworks \- build and test manylinux wheels in sandboxes
.SH SYNOPSIS
.B wheelworks
.I COMMAND
.RI [ OPTIONS ]
.SH DESCRIPTION
Turns a YAML recipe, a Python project's folder or an sdist into tested wheels.
Each step runs in a sandbox and is cached by its settings and inputs.
.PP
Options come after the command.
Every command also takes \fB\-\-help\fR and \fB\-\-debug\fR.
.SH COMMANDS
)";

constexpr const char* closing = R"(.SH EXIT STATUS
.IP 0
Success.
.IP 1
A step failed, or the run timed out.
.IP 2
A bad command line, recipe or input file.
.IP 3
The surroundings failed: no mirror had a file, no sandbox started, or the disk is full.
.IP 4
A newer run superseded this one.
.IP 128+N
Stopped by signal N.
.SH SEE ALSO
The recipe reference and the other pages in \fIshare/doc/wheelworks\fR, and \fBbwrap\fR(1).
)";

// The zero-width \& keeps a leading dot or quote from being taken for a request.
std::string roff(const std::string& text) {
  return "\\&" + replace_all(replace_all(replace_all(text, "\\", "\\e"), "-", "\\-"), "\n", " ");
}

std::string option_entry(const Option& option) {
  std::string text = fmt::format(
      ".TP\n\\fB{}\\fR", roff(option.alias.empty() ? option.name : option.alias + ", " + option.name));
  if (!option.value_name.empty()) text += fmt::format(" \\fI{}\\fR", roff(option.value_name));
  text += "\n" + roff(option.help);
  if (!option.choices.empty()) text += " (" + roff(join(option.choices, ", ")) + ")";
  if (!option.variable.empty()) text += fmt::format(" [\\fB${}\\fR]", option.variable);
  return text + "\n";
}

std::string command_section(const Command& command) {
  const Operands& operands = command.operands;
  std::string usage = operands.name;
  if (!usage.empty() && operands.least == 0) usage = "[" + usage + "]";
  if (operands.most < 0) usage += "...";
  std::string text = fmt::format(".SS {}\n{}.\n", roff(std::string(trim(command.name + " " + usage))),
                                 roff(command.summary));
  text += fmt::format(".PP\nExample: \\fB{}\\fR\n", roff(command.example_line()));
  if (!operands.name.empty())
    text += fmt::format(".TP\n\\fI{}\\fR\n{}\n", roff(operands.name), roff(operands.help));
  for (const Option& option : command.options) text += option_entry(option);
  return text;
}

int run_manual(const Arguments& /*arguments*/) {
  std::string page = fmt::format(".TH WHEELWORKS 1 \"\" \"wheelworks {}\"\n{}", program_version(), opening);
  for (const Command& command : registered_commands()) page += command_section(command);
  print(page + closing);
  return 0;
}

const Registration manual_command({.name = "manual", .summary = "Print the man page", .run = run_manual});

}  // namespace
}  // namespace ww::cli
