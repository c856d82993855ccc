#include "core/base/variables.h"

#include "core/base/text.h"

namespace ww {

std::optional<std::string> take_variable_name(std::string_view& rest) {
  constexpr std::string_view letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";
  const bool is_braced = rest.starts_with('{');
  const std::string_view inside = rest.substr(is_braced ? 1 : 0);
  const std::string_view name = inside.substr(0, inside.find_first_not_of(letters));
  if (name.empty() || (is_braced && !inside.substr(name.size()).starts_with('}'))) return std::nullopt;
  rest.remove_prefix(name.size() + (is_braced ? 2 : 0));
  return std::string(name);
}

std::string expand_variables(std::string_view text, const std::map<std::string, std::string>& known) {
  std::string expanded;
  while (const auto parts = split_once(text, "$")) {
    std::string_view rest = parts->second;
    const auto found = known.find(take_variable_name(rest).value_or(""));
    expanded.append(parts->first).append(found == known.end() ? "$" : found->second);
    text = found == known.end() ? parts->second : rest;
  }
  return expanded.append(text);
}

}  // namespace ww
