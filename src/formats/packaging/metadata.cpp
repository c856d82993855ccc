#include "formats/packaging/metadata.h"

#include <fmt/core.h>

#include "core/base/text.h"

namespace ww::packaging {
namespace {

// Removes the next field from `text`, with its folded lines. Empty at the blank line that ends the header.
std::string_view take_field(std::string_view& text) {
  if (text.starts_with('\n') || text.starts_with("\r\n")) return {};
  std::size_t end = text.find('\n');
  while (end != std::string_view::npos && text.substr(end + 1, 1).find_first_of(" \t") == 0) {
    end = text.find('\n', end + 1);
  }
  const std::string_view field = text.substr(0, end == std::string_view::npos ? end : end + 1);
  text.remove_prefix(field.size());
  return field;
}

bool is_named(std::string_view field, std::string_view name) {
  return to_lower(field.substr(0, name.size() + 1)) == to_lower(name) + ':';
}

std::string first_value(std::string_view text, std::string_view field) {
  const std::vector<std::string> values = field_values(text, field);
  return values.empty() ? "" : values.front();
}

}  // namespace

std::vector<std::string> field_values(std::string_view text, std::string_view field) {
  std::vector<std::string> values;
  for (std::string_view lines = take_field(text); !lines.empty(); lines = take_field(text)) {
    if (!is_named(lines, field)) continue;
    values.push_back(replace_all(replace_all(trim(lines.substr(field.size() + 1)), "\r", ""), "\n", ""));
  }
  return values;
}

std::string with_field(std::string_view text, std::string_view field,
                       const std::vector<std::string>& values) {
  std::string replacement;
  for (const std::string& value : values) replacement += fmt::format("{}: {}\n", field, value);
  std::string result;
  for (std::string_view lines = take_field(text); !lines.empty(); lines = take_field(text)) {
    if (is_named(lines, field)) {
      result += std::exchange(replacement, "");
    } else {
      result.append(lines).append(lines.ends_with('\n') ? "" : "\n");
    }
  }
  return result.append(replacement).append(text);
}

Metadata parse_metadata(std::string_view text) {
  return {.name = first_value(text, "Name"),
          .version = first_value(text, "Version"),
          .requires_python = first_value(text, "Requires-Python"),
          .requires_dist = field_values(text, "Requires-Dist")};
}

}  // namespace ww::packaging
