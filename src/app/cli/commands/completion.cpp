// `wheelworks completion`: a completion script for bash, made from the commands' own descriptions.
#include <fmt/core.h>

#include <set>

#include "app/cli/command.h"
#include "app/cli/embedded.h"
#include "core/base/text.h"

namespace ww::cli {
namespace {

int run_completion(const Arguments& /*arguments*/) {
  // completion.sh says what the keys mean.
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
  print(std::string(embedded_files().at("completion.sh")));
  for (const auto& [key, words] : table)
    print(fmt::format("_wheelworks_words['{}']='{}'\n", key, join({words.begin(), words.end()}, " ")));
  return 0;
}

const Registration completion_command({.name = "completion",
                                       .summary = "Print a completion script for bash",
                                       .example = "zsh > ~/.zfunc/_wheelworks",
                                       .run = run_completion});

}  // namespace
}  // namespace ww::cli
