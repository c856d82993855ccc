#include "diagnose/printable.h"

#include <algorithm>

#include "base/text.h"

namespace ww::diagnose {
namespace {

constexpr char escape = '\x1b';

bool is_continuation(char byte) {
  return (static_cast<unsigned char>(byte) & 0xc0U) == 0x80;
}

bool is_plain(char byte) {
  return (byte >= ' ' && byte <= '~') || byte == '\t' || byte == '\n';
}

// How many bytes the sequence at the front of `text` takes. A malformed one loses only its ESC.
std::size_t escape_length(std::string_view text) {
  if (text.starts_with("\x1b(") && text.size() > 2) return 3;
  if (text.starts_with("\x1b]")) {
    const std::size_t end = text.find_first_of("\a\x1b\n", 2);
    if (end == std::string_view::npos || text[end] == '\n') return 1;
    if (text[end] == '\a') return end + 1;
    return text.substr(end).starts_with("\x1b\\") ? end + 2 : end;
  }
  if (!text.starts_with("\x1b[")) return 1;
  std::size_t end = 2;
  while (end < text.size() && text[end] >= ' ' && text[end] <= '?') ++end;
  return end < text.size() && text[end] >= '@' && text[end] <= '~' ? end + 1 : 1;
}

// The length of the multi-byte character at the front of `text`, or 0 if it is not one to show.
std::size_t character_length(std::string_view text) {
  const auto [code, length] = first_character(text);
  // Below U+00A0 are control characters, and XML forbids the other two.
  return code >= 0xa0 && code != 0xfffe && code != 0xffff ? length : 0;
}

}  // namespace

std::string without_escapes(std::string_view text) {
  std::string result;
  for (std::size_t at = text.find(escape); at != std::string_view::npos; at = text.find(escape)) {
    result += text.substr(0, at);
    text.remove_prefix(at + escape_length(text.substr(at)));
  }
  return result += text;
}

std::string printable(std::string_view text) {
  if (std::all_of(text.begin(), text.end(), is_plain)) return std::string(text);
  const std::string stripped = without_escapes(text);
  std::string result;
  for (std::string_view rest = stripped; !rest.empty();) {
    const std::size_t length = is_plain(rest.front()) ? 1 : character_length(rest);
    result += length == 0 ? "\ufffd" : rest.substr(0, length);
    rest.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return result;
}

std::string shorten(std::string_view text, std::size_t width) {
  constexpr std::string_view ellipsis = "...";
  std::size_t characters = 0;
  std::size_t cut = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (is_continuation(text[at])) continue;
    if (characters + ellipsis.size() <= width) cut = at;
    if (++characters > width) return std::string(text.substr(0, cut)).append(ellipsis.substr(0, width));
  }
  return std::string(text);
}

}  // namespace ww::diagnose
