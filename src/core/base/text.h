// Small operations on text that the standard library lacks.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/base/lists.h"

namespace ww {

std::string_view trim(std::string_view text);
std::string to_lower(std::string_view text);
std::string to_upper(std::string_view text);
bool contains(std::string_view text, std::string_view part);
bool contains_any(std::string_view text, std::initializer_list<std::string_view> parts);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

// Removes `prefix` from `text` if it starts so, and returns whether it did.
bool take_prefix(std::string_view& text, std::string_view prefix);
// The part after the last slash: "libz.so.1" for "/usr/lib/libz.so.1".
std::string base_name(std::string_view path);

// Keeps empty fields, but empty text has no fields.
std::vector<std::string> split(std::string_view text, char separator);
// The text before and after the first `separator`.
std::optional<std::pair<std::string_view, std::string_view>> split_once(std::string_view text,
                                                                        std::string_view separator);
// Accepts LF and CRLF, and a last line without either.
std::vector<std::string> split_lines(std::string_view text);
std::string join(const std::vector<std::string>& parts, std::string_view separator);

// Joins the parts that are not empty.
std::string join_names(const std::vector<std::string>& parts, std::string_view separator = "-");

// Takes decimal digits and nothing else.
std::optional<std::uint64_t> parse_unsigned(std::string_view text);
// A shell pattern, in which `*` also matches `/`.
bool matches_glob(const std::string& pattern, const std::string& text);
bool matches_any(const std::string& text, std::initializer_list<const char*> patterns);
// One word for a POSIX shell, quoted only if it must be.
std::string shell_quote(std::string_view word);
// Percent-encodes all but letters, digits, "-._~" and what is in `keep`.
std::string escape_url(std::string_view text, std::string_view keep = {});
// For the text and the attributes of HTML and XML.
std::string escape_markup(std::string_view text);

struct Character {
  char32_t code = 0;
  std::size_t length = 0;  // in bytes; 0 if they are not UTF-8
};
Character first_character(std::string_view text);

// "a, b, c, d, e and 4 more".
std::string list_some(const std::vector<std::string>& items, std::size_t most = 5);

// "1 step", "2 steps".
std::string count_of(std::uint64_t count, std::string_view noun);
// The candidate that `word` is most likely a misspelling of.
std::optional<std::string> closest_match(std::string_view word, const std::vector<std::string>& candidates);

}  // namespace ww
