#include "formats/wheel/record.h"

#include <fmt/core.h>

#include "core/base/bytes.h"
#include "core/base/text.h"

namespace ww::wheel {
namespace {

std::string url_safe_base64(const Digest& digest) {
  const std::string padded = to_base64(digest.raw());
  return replace_all(replace_all(replace_all(padded, "+", "-"), "/", "_"), "=", "");
}

// Removes one row from `text`. Fields after the third are dropped.
RecordRow take_row(std::string_view& text) {
  std::array<std::string, 4> fields;
  std::size_t column = 0;
  bool quoted = false;
  for (char previous = '\0'; !text.empty(); text.remove_prefix(1)) {
    const char letter = text.front();
    if (letter == '"' && (quoted || previous == '"' || fields.at(column).empty())) {
      if (!quoted && previous == '"') fields.at(column) += '"';
      quoted = !quoted;
    } else if (!quoted && (letter == '\n' || letter == '\r')) {
      text.remove_prefix(1);
      break;
    } else if (!quoted && letter == ',') {
      column = std::min(column + 1, fields.size() - 1);
    } else {
      fields.at(column) += letter;
    }
    previous = letter;
  }
  return {.path = std::move(fields[0]), .hash = std::move(fields[1]), .size = std::move(fields[2])};
}

}  // namespace

RecordRow RecordRow::of(std::string path, const Digest& digest, std::uint64_t size) {
  return {.path = std::move(path), .hash = "sha256=" + url_safe_base64(digest), .size = std::to_string(size)};
}

std::string RecordRow::to_csv() const {
  if (path.find_first_of(",\"") == std::string::npos) return fmt::format("{},{},{}\n", path, hash, size);
  return fmt::format("\"{}\",{},{}\n", replace_all(path, "\"", "\"\""), hash, size);
}

void for_each_record_row(std::string_view text, const std::function<void(const RecordRow&)>& visit) {
  while (!text.empty()) {
    const RecordRow row = take_row(text);
    if (!row.path.empty()) visit(row);
  }
}

}  // namespace ww::wheel
