#include "formats/yaml/document.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/base/error.h"
#include "core/base/text.h"

namespace ww::yaml {
namespace {

bool is_safe_unquoted(std::string_view text) {
  const auto is_word = [](char letter) {
    return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
           (letter >= '0' && letter <= '9') || letter == '_' || letter == '/';
  };
  const auto is_safe = [&](char letter) {
    return is_word(letter) || contains(" .-+=<>~!*@()", {&letter, 1});
  };
  return !text.empty() && is_word(text.front()) && text.back() != ' ' && to_lower(text) != "null" &&
         std::ranges::all_of(text, is_safe);
}

}  // namespace

Document Document::load(const fs::path& path, Diagnostics& diagnostics) {
  return parse(read_text(path), path.string(), diagnostics);
}

std::string read_text(const fs::path& path, std::size_t size_limit) {
  try {
    File file = File::for_reading(path);
    std::string text;
    std::array<char, 65536> buffer{};
    while (text.size() <= size_limit) {
      const std::size_t count = file.read(buffer.data(), buffer.size());
      if (count == 0) break;
      text.append(buffer.data(), count);
    }
    return text;
  } catch (const Error& error) {
    throw Error(Fault::input, error.message(), error.hint());
  }
}

std::string quote(std::string_view text) {
  if (is_safe_unquoted(text)) return std::string(text);
  std::string quoted = "\"";
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') {
      quoted += {'\\', letter};
    } else if (letter == '\n') {
      quoted += "\\n";
    } else if (static_cast<unsigned char>(letter) < ' ' || letter == '\x7f') {
      quoted += fmt::format("\\x{:02x}", static_cast<int>(letter));
    } else {
      quoted += letter;
    }
  }
  // The reader takes a bare no-break space for a slip of the hand.
  return replace_all(quoted, "\xC2\xA0", "\\u00a0") + '"';
}

}  // namespace ww::yaml
