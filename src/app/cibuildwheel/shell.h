// Just enough of the shell's syntax to take settings apart. Nothing here runs anything.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ww::cibuildwheel {

// Parts at blank space outside quotes and substitutions. The words keep their quotes.
std::vector<std::string> raw_words(std::string_view text);

using VariableLookup = std::function<std::string(const std::string& name)>;

// A word's value. Nothing if only a shell could tell: a command substitution, ${A:-b}, an open quote.
std::optional<std::string> evaluate_word(std::string_view word, const VariableLookup& lookup);

// The words without their quotes, and with $ as a plain character.
std::vector<std::string> plain_words(std::string_view text);

struct ShellCommand {
  std::string joint;               // what joins it to the one before: "&&", "||", "|", or nothing
  std::vector<std::string> words;  // with their quotes, keywords such as `then`, and redirections
  std::string input;               // its here-document
  bool has_plain_input = false;    // whose variables are not expanded
};

// The commands of a script, in their order. Those in a subshell or a substitution are part of one word.
std::vector<ShellCommand> split_commands(std::string_view script);

// Parts at each ; outside quotes, as in "pip; args: --pre".
std::vector<std::string> split_fields(std::string_view text);

}  // namespace ww::cibuildwheel
