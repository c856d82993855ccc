// A terminal's escape sequences, such as colours.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace ww {

inline constexpr char escape_byte = '\x1b';

// How many bytes the sequence at the front of `text` takes; nothing if `text` ends within it.
// A malformed one is only its ESC.
std::optional<std::size_t> escape_length(std::string_view text);

std::string without_escapes(std::string_view text);

}  // namespace ww
