#include "app/cibuildwheel/writer.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/text.h"
#include "formats/yaml/document.h"

namespace ww::cibuildwheel {
namespace {

std::string literal(const std::string& text) {
  return replace_all(text, "${{", "$${{");
}

bool fits_a_block(const std::string& text) {
  return trim(text) == text &&
         std::ranges::none_of(text, [](unsigned char byte) { return byte < ' ' && byte != '\n'; });
}

// Of the forms that hold `text`, the one with the fewest escapes.
std::string scalar(const std::string& text) {
  const std::string quoted = yaml::quote(text);
  if (quoted == text || !fits_a_block(text) || !contains(quoted, "\\")) return quoted + "\n";
  return "|-\n" + indent(text);
}

}  // namespace

std::string write_text(const std::string& key, const std::string& text) {
  return text.empty() ? "" : key + ": " + scalar(literal(text));
}

std::string write_list(const std::string& key, const std::vector<std::string>& items) {
  constexpr std::size_t longest_line = 90;
  const auto quoted = transformed(items, [](const std::string& item) { return yaml::quote(literal(item)); });
  const std::string line = fmt::format("{}: [{}]\n", key, join(quoted, ", "));
  if (line.size() <= longest_line) return items.empty() ? "" : line;
  return write_section(key, "- " + join(quoted, "\n- "));
}

std::string write_mapping(const std::string& key, const std::map<std::string, std::string>& entries) {
  std::string body;
  for (const auto& [name, value] : entries) body += yaml::quote(name) + ": " + scalar(literal(value));
  return write_section(key, body);
}

std::string write_lists(const std::string& key,
                        const std::map<std::string, std::vector<std::string>>& entries) {
  std::string body;
  for (const auto& [name, values] : entries)
    body += values.size() == 1 ? yaml::quote(name) + ": " + scalar(literal(values.front()))
                               : write_list(yaml::quote(name), values);
  return write_section(key, body);
}

std::string write_section(const std::string& key, const std::string& body) {
  return body.empty() ? "" : key + ":\n" + indent(body);
}

std::string indent(const std::string& lines) {
  std::string result;
  for (const std::string& line : split_lines(lines)) result += (line.empty() ? "" : "  ") + line + "\n";
  return result;
}

}  // namespace ww::cibuildwheel
