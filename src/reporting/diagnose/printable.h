// Makes any bytes safe to show.
#pragma once

#include <string>
#include <string_view>

namespace ww::diagnose {

// Valid UTF-8 that a terminal shows as it is and that XML accepts. Escape sequences are dropped. Control
// characters other than tab and newline, and bytes that are not UTF-8, become U+FFFD.
std::string printable(std::string_view text);

// Cuts valid UTF-8 to at most `width` characters, ending it in "..." if it was longer.
std::string shorten(std::string_view text, std::size_t width);

}  // namespace ww::diagnose
