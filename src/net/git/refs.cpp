#include "net/git/refs.h"

#include "core/base/text.h"

namespace ww::git {

Refs parse_refs(std::string_view listing) {
  Refs refs;
  for (const std::string& line : split_lines(listing)) {
    const auto parts = split_once(line, "\t");
    if (!parts) continue;
    const auto [value, name] = *parts;
    const bool is_symbolic = value.starts_with("ref: ");
    // A symbolic ref is listed twice, first with its target.
    if (!is_symbolic || name == "HEAD") refs.emplace(name, value.substr(is_symbolic ? 5 : 0));
  }
  return refs;
}

std::set<std::string> ids_of(const Refs& refs) {
  std::set<std::string> ids;
  for (const auto& [name, value] : refs) {
    if (is_object_id(value)) ids.insert(value);
  }
  return ids;
}

std::string tag_text_name(const std::string& id) {
  return "text of " + id;
}

bool is_object_id(std::string_view text) {
  return text.size() == 40 && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

bool is_branch_or_tag(std::string_view name) {
  return name.starts_with("refs/heads/") || name.starts_with("refs/tags/");
}

Refs other_refs_matching(const Refs& refs, const std::string& pattern) {
  const std::string remote = "refs/remotes" + pattern.substr(std::min(pattern.size(), pattern.find('/')));
  const std::string_view start = std::string_view(pattern).substr(0, pattern.size() - 1);
  Refs found;
  for (const auto& ref : refs) {
    std::string_view name = ref.first;
    if (name.ends_with(peeled_mark)) name.remove_suffix(peeled_mark.size());
    const bool matches = pattern.ends_with('*')
                             ? name.starts_with(start)
                             : name == pattern || name == remote || name == remote + "/HEAD";
    if (matches && name.starts_with("refs/") && !is_branch_or_tag(name)) found.insert(ref);
  }
  return found;
}

}  // namespace ww::git
