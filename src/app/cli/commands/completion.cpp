// `wheelworks completion`: a completion script for bash, made from the commands' own descriptions.
#include <fmt/core.h>

#include <set>

#include "app/cli/command.h"
#include "app/cli/embedded.h"
#include "core/base/text.h"

namespace ww::cli {
namespace {

std::string case_for(const Command& command) {
  std::vector<std::string> names{"--help", "--debug"};
  std::string values;
  for (const Option& option : command.options) {
    names.push_back(option.name);
    if (option.value_name.empty()) continue;
    values += fmt::format("        {}) words={} ;;\n",
                          option.alias.empty() ? option.name : option.name + " | " + option.alias,
                          shell_quote(join(option.choices, " ")));
  }
  return fmt::format(
      "    '{0}' | '{0} '*)\n      case $previous in\n{1}"
      "        *) if [[ $current == -* ]]; then words='{2}'; fi ;;\n      esac\n      ;;\n",
      command.name, values, join(names, " "));
}

int run_completion(const Arguments& /*arguments*/) {
  std::map<std::string, std::set<std::string>> next_words{{"", {"--help", "--version"}}};
  std::string command_cases;
  for (const Command& command : registered_commands()) {
    const std::vector<std::string> words = split(command.name, ' ');
    next_words[""].insert(words.front());
    if (words.size() > 1) next_words[words.front()].insert(words.back());
    command_cases += case_for(command);
  }
  std::string cases;
  for (const auto& [typed, words] : next_words) {
    cases += fmt::format("    '{}') words='{}' ;;\n", typed, join({words.begin(), words.end()}, " "));
  }
  print(replace_all(embedded_files().at("completion.sh"), "    @CASES@) ;;\n", cases + command_cases));
  return 0;
}

const Registration completion_command({.name = "completion",
                                       .summary = "Print a completion script for bash",
                                       .run = run_completion});

}  // namespace
}  // namespace ww::cli
