// Takes lines from a text, or from a stream that arrives in pieces.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "core/base/text.h"

namespace ww {

inline std::string first_line(std::string_view text) {
  return std::string(text.substr(0, text.find('\n')));
}

class LineSplitter {
 public:
  // A line is cut after `longest` bytes.
  explicit LineSplitter(std::size_t longest = std::string::npos) : longest_(longest) {}

  // Calls `take` with each line that `piece` completes, less its line feed. The rest waits for the next
  // piece.
  template <class Take>
  void feed(std::string_view piece, Take take) {
    while (const auto parts = split_once(piece, "\n")) {
      hold(parts->first);
      take(std::exchange(held_, {}));
      piece = parts->second;
    }
    hold(piece);
  }

 private:
  void hold(std::string_view part) { held_ += part.substr(0, longest_ - held_.size()); }

  std::size_t longest_;
  std::string held_;
};

}  // namespace ww
