#include "steps/source/patterns.h"

#include <algorithm>
#include <span>

#include "core/base/text.h"

namespace ww::source {
namespace {

using Parts = std::span<const std::string>;

bool matches_parts(Parts pattern, Parts path, bool path_may_go_on) {
  if (pattern.empty()) return true;
  if (path.empty()) return path_may_go_on;
  if (pattern.front() == "**") {
    return matches_parts(pattern.subspan(1), path, path_may_go_on) ||
           matches_parts(pattern, path.subspan(1), path_may_go_on);
  }
  return matches_glob(pattern.front(), path.front()) &&
         matches_parts(pattern.subspan(1), path.subspan(1), path_may_go_on);
}

std::vector<std::string> parts_of_pattern(std::string_view pattern) {
  if (pattern.ends_with('/')) pattern.remove_suffix(1);
  std::vector<std::string> parts = split(pattern, '/');
  if (parts.size() == 1) parts.insert(parts.begin(), "**");
  std::erase_if(parts, [](const std::string& part) { return part.empty() || part == "."; });
  return parts;
}

}  // namespace

bool matches_path(std::string_view pattern, std::string_view path) {
  return matches_parts(parts_of_pattern(pattern), split(path, '/'), false);
}

bool matches_any_path(const std::vector<std::string>& patterns, std::string_view path) {
  return std::ranges::any_of(patterns,
                             [&](const std::string& pattern) { return matches_path(pattern, path); });
}

bool may_match_below(std::string_view pattern, std::string_view folder) {
  return matches_parts(parts_of_pattern(pattern), split(folder, '/'), true);
}

bool is_named(std::string_view path, std::initializer_list<const char*> names) {
  return matches_any(base_name(path), names);
}

std::string parent_of(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  return std::string(path.substr(0, slash == std::string_view::npos ? 0 : slash));
}

std::string path_in(std::string_view folder, std::string_view name) {
  return std::string(folder).append(folder.empty() || name.empty() ? "" : "/").append(name);
}

}  // namespace ww::source
