#include "core/base/escapes.h"

namespace ww {

std::optional<std::size_t> escape_length(std::string_view text) {
  if (text.size() < 2) return std::nullopt;
  if (text[1] == '(') return text.size() > 2 ? std::optional<std::size_t>(3) : std::nullopt;
  if (text[1] == ']') {
    const std::size_t end = text.find_first_of("\a\x1b\n", 2);
    if (end == std::string_view::npos) return std::nullopt;
    if (text[end] != escape_byte) return text[end] == '\a' ? end + 1 : 1;
    if (end + 1 == text.size()) return std::nullopt;
    return text[end + 1] == '\\' ? end + 2 : end;
  }
  if (text[1] != '[') return 1;
  std::size_t end = 2;
  while (end < text.size() && text[end] >= ' ' && text[end] <= '?') ++end;
  if (end == text.size()) return std::nullopt;
  return text[end] >= '@' && text[end] <= '~' ? end + 1 : 1;
}

std::string without_escapes(std::string_view text) {
  std::string result;
  for (std::size_t at = text.find(escape_byte); at != std::string_view::npos; at = text.find(escape_byte)) {
    result += text.substr(0, at);
    text.remove_prefix(at + escape_length(text.substr(at)).value_or(1));
  }
  return result += text;
}

}  // namespace ww
