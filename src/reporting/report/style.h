// A Style paints text for a terminal, or leaves it plain.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace ww::report {

enum class Colour : std::uint8_t { none = 0, red = 31, green = 32, yellow = 33, magenta = 35, cyan = 36 };

struct Style {
  bool coloured = false;

  std::string paint(Colour colour, std::string_view text) const {
    if (!coloured || colour == Colour::none) return std::string(text);
    return ("\x1b[" + std::to_string(static_cast<int>(colour)) + "m").append(text).append("\x1b[0m");
  }
};

}  // namespace ww::report
