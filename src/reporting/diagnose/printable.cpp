#include "reporting/diagnose/printable.h"

#include <algorithm>

#include "core/base/escapes.h"
#include "core/base/text.h"

namespace ww::diagnose {
namespace {

bool is_continuation(char byte) {
  return (static_cast<unsigned char>(byte) & 0xc0U) == 0x80;
}

bool is_plain(char byte) {
  return (byte >= ' ' && byte <= '~') || byte == '\t' || byte == '\n';
}

// The length of the multi-byte character at the front of `text`, or 0 if it is not one to show.
std::size_t character_length(std::string_view text) {
  const auto [code, length] = first_character(text);
  // Below U+00A0 are control characters, and XML forbids the other two.
  return code >= 0xa0 && code != 0xfffe && code != 0xffff ? length : 0;
}

}  // namespace

std::string printable(std::string_view text) {
  if (std::ranges::all_of(text, is_plain)) return std::string(text);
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
