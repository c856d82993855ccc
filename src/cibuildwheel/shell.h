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
  std::string text;
  std::string separator;  // "&&", "||", ";" or a newline; empty at the end
};

// Joined again, the parts give `script`.
std::vector<ShellCommand> split_commands(std::string_view script);

// Replaces `placeholder`, as in "{project}", with a variable that expands whatever quotes it stands in.
// "#{project}" stands for the placeholder itself.
std::string replace_placeholder(std::string_view script, std::string_view placeholder,
                                std::string_view variable);

}  // namespace ww::cibuildwheel
