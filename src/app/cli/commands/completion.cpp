// `wheelworks completion`: a completion script for a shell, made from the commands' own descriptions.
#include <fmt/core.h>

#include <set>

#include "app/cli/command.h"
#include "app/cli/embedded.h"
#include "core/base/error.h"
#include "core/base/text.h"

namespace ww::cli {
namespace {

// The keys are "after WORD", "options COMMAND" and "values COMMAND OPTION". Each shell's script reads them.
std::map<std::string, std::set<std::string>> words_to_complete() {
  std::map<std::string, std::set<std::string>> table{{"after ", {"--help", "--version"}}};
  for (const Command& command : registered_commands()) {
    const std::vector<std::string> words = split(command.name, ' ');
    table["after "].insert(words.front());
    if (words.size() > 1) table["after " + words.front()].insert(words.back());
    table["options " + command.name] = {"--help", "--debug"};
    for (const Option& option : command.options) {
      table["options " + command.name].insert(option.name);
      for (const std::string& name : {option.name, option.alias}) {
        if (!option.value_name.empty() && !name.empty())
          table[fmt::format("values {} {}", command.name, name)].insert(option.choices.begin(),
                                                                        option.choices.end());
      }
    }
  }
  return table;
}

int run_completion(const Arguments& arguments) {
  const std::string shell = arguments.operands.empty() ? "bash" : arguments.operands.front();
  const std::map<std::string, std::string> entry_forms{{"bash", "_wheelworks_words['{}']='{}'\n"},
                                                       {"zsh", "  '{}' '{}'\n"},
                                                       {"fish", "        case '{}'; echo '{}'\n"}};
  if (!entry_forms.contains(shell))
    throw Error(Fault::input, fmt::format("there is no completion for '{}'", shell),
                "name bash, zsh or fish");
  std::string entries;
  for (const auto& [key, words] : words_to_complete())
    entries += fmt::format(fmt::runtime(entry_forms.at(shell)), key, join({words.begin(), words.end()}, " "));
  const std::string_view script = embedded_files().at("completion." + (shell == "bash" ? "sh" : shell));
  print(replace_all(script, "# WORDS\n", entries));
  return 0;
}

const Registration completion_command(
    {.name = "completion",
     .summary = "Print a completion script for bash, zsh or fish",
     .example = "zsh > ~/.zfunc/_wheelworks",
     .operands = {.name = "SHELL", .help = "bash (the default), zsh or fish", .most = 1},
     .run = run_completion});

}  // namespace
}  // namespace ww::cli
