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

// Parts at each ; outside quotes, as in "pip; args: --pre".
std::vector<std::string> split_fields(std::string_view text);

}  // namespace ww::cibuildwheel
