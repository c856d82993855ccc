// Parses a command line with CLI11, and runs the command that it names.
#include <fmt/core.h>
#include <CLI/CLI.hpp>

#include <algorithm>

#include "app/cli/command.h"
#include "app/cli/option_groups.h"
#include "core/base/error.h"
#include "core/base/log.h"
#include "core/base/process.h"
#include "core/base/text.h"
#include "core/base/version.h"

namespace ww::cli {
namespace {

std::string overview(const std::vector<Command>& commands) {
  std::string text =
      "wheelworks builds and tests manylinux wheels in sandboxes, and builds nothing twice.\n\n"
      "Usage: wheelworks COMMAND [OPTIONS]\n\nCommands:\n";
  for (const Command& command : commands) text += fmt::format("  {:<16}{}\n", command.name, command.summary);
  return text +
         "\n`wheelworks COMMAND --help` lists a command's options; `wheelworks --version` gives the "
         "version.\n";
}

bool is_named_by(const Command& command, const std::vector<std::string>& words) {
  const std::vector<std::string> name = split(command.name, ' ');
  return words.size() >= name.size() && std::equal(name.begin(), name.end(), words.begin());
}

std::vector<Command> group_named(const std::string& word, std::vector<Command> commands) {
  std::erase_if(commands, [&](const Command& command) { return !command.name.starts_with(word + " "); });
  return commands;
}

Error unknown_command(const std::vector<Command>& commands, const std::string& word) {
  if (word.starts_with('-')) {
    return {Fault::input, fmt::format("'{}' stands before the command", word),
            "options come after it: wheelworks build --out DIR"};
  }
  std::vector<std::string> names = transformed(group_named(word, commands), &Command::name);
  if (!names.empty())
    return {Fault::input, fmt::format("'{}' needs a subcommand", word), "one of: " + join(names, ", ")};
  for (const Command& command : commands) names.push_back(split(command.name, ' ').front());
  const std::optional<std::string> meant = closest_match(word, names);
  return {Fault::input, fmt::format("unknown command '{}'", word),
          meant ? fmt::format("did you mean '{}'?", *meant) : "`wheelworks --help` lists the commands"};
}

void declare(CLI::App& app, const Option& option, const std::string& group) {
  const std::string names = option.alias.empty() ? option.name : option.alias + "," + option.name;
  const std::string help =
      option.variable.empty() ? option.help : fmt::format("{} [${}]", option.help, option.variable);
  if (option.value_name.empty()) {
    app.add_flag(names, help)->group(group);
    return;
  }
  CLI::Option* added = app.add_option(names, CLI::callback_t{}, help);
  added->group(group)->type_name(option.value_name);
  added->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  if (!option.choices.empty()) added->check(CLI::IsMember(option.choices));
}

std::string hint_for_extras(const Command& command, const CLI::App& app) {
  const std::vector<std::string> names = transformed(command.options, &Option::name);
  for (const std::string& extra : app.remaining()) {
    const std::optional<std::string> meant = closest_match(extra.substr(0, extra.find('=')), names);
    if (meant) return fmt::format("did you mean '{}'?", *meant);
  }
  return fmt::format("see `wheelworks {} --help`", command.name);
}

}  // namespace

std::optional<Arguments> parse_arguments(const Command& command, const std::vector<std::string>& words) {
  Arguments arguments{.as_typed = words};
  CLI::App app(fmt::format("{}\n\nExample: {}\n", command.summary, command.example_line()),
               "wheelworks " + command.name);
  const Operands& operands = command.operands;
  if (!operands.name.empty()) {
    app.add_option(operands.name, arguments.operands, operands.help)
        ->type_name("")
        ->required(operands.least > 0)
        ->expected(std::max(operands.least, 1), operands.most)
        ->allow_extra_args(operands.most != 1);
  }
  app.set_help_flag();
  const auto groups = options_in_groups(command);
  for (const auto& [heading, options] : groups) {
    for (const Option& option : options) declare(app, option, heading);
  }
  const std::string last = groups.size() > 1 ? "Others" : groups.front().first;
  declare(app, {.name = "--debug", .help = "Trace what wheelworks itself does, on standard error"}, last);
  app.set_help_flag("-h,--help", "Print this help")->group(last);
  try {
    const auto name_length = static_cast<std::ptrdiff_t>(split(command.name, ' ').size());
    app.parse(std::vector<std::string>(words.rbegin(), words.rend() - name_length));
  } catch (const CLI::CallForHelp&) {
    print(app.help());
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw Error(Fault::input, error.what(), hint_for_extras(command, app));
  }

  if (app.count("--debug") > 0) arguments.options["--debug"] = {};
  for (const Option& option : command.options) {
    if (app.count(option.name) > 0) {
      arguments.options[option.name] = app.get_option(option.name)->results();
    } else if (const auto value = option.variable.empty() ? std::nullopt : host_variable(option.variable)) {
      arguments.options[option.name] = {*value};
    }
  }
  return arguments;
}

int dispatch(const std::vector<std::string>& words) {
  const std::vector<Command>& commands = registered_commands();
  if (words.empty()) {
    print_error(overview(commands));
    return exit_code_for(Fault::input);
  }
  for (const Command& command : commands) {
    if (!is_named_by(command, words)) continue;
    const std::optional<Arguments> arguments = parse_arguments(command, words);
    if (arguments && arguments->has("--debug")) enable_debug_log();
    return arguments ? command.run(*arguments) : 0;
  }
  if (words.front() == "--version") {
    print(fmt::format("wheelworks {}\n", program_version()));
    return 0;
  }
  if (words.front() == "help" || words.back() == "--help" || words.back() == "-h") {
    const std::vector<Command> group = group_named(words.front(), commands);
    print(overview(group.empty() ? commands : group));
    return 0;
  }
  throw unknown_command(commands, words.front());
}

}  // namespace ww::cli
