#include "net/git/refs.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "core/base/text.h"

namespace ww::git {
namespace {

// Each packet starts with its length in four hexadecimal digits. Lengths below four are separators.
std::vector<std::string_view> packet_lines(std::string_view body) {
  constexpr std::size_t header = 4;
  std::vector<std::string_view> lines;
  while (body.size() >= header) {
    std::size_t length = 0;
    const char* const digits = body.data();
    if (std::from_chars(digits, digits + header, length, 16).ptr != digits + header || length > body.size())
      break;
    length = std::max(length, header);
    std::string_view line = body.substr(header, length - header);
    if (line.ends_with('\n')) line.remove_suffix(1);
    lines.push_back(line);
    body.remove_prefix(length);
  }
  return lines;
}

}  // namespace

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

UploadRequest UploadRequest::parse(std::string_view body) {
  UploadRequest request;
  bool lists_refs = false;
  for (std::string_view line : packet_lines(body)) {
    lists_refs = lists_refs || line == "command=ls-refs";
    if (take_prefix(line, "ref-prefix ")) {
      request.ref_prefixes.emplace(line);
    } else if (take_prefix(line, "want ") && is_object_id(line.substr(0, line.find(' ')))) {
      request.wanted_ids.emplace(line.substr(0, line.find(' ')));
    }
  }
  if (lists_refs && request.ref_prefixes.empty()) request.ref_prefixes.emplace();
  return request;
}

std::set<std::string> UploadRequest::other_ref_patterns(const Refs& branches_and_tags) const {
  std::set<std::string> patterns;
  std::set<std::string> prefixes = ref_prefixes;
  // For one name that the user typed, git sends all six names that it could be short for.
  for (const std::string& prefix : ref_prefixes) {
    std::string_view rest = prefix;
    if (!take_prefix(rest, "refs/remotes/")) continue;
    const std::string typed(rest.substr(0, rest.rfind('/')));
    const std::array meanings{typed,
                              "refs/" + typed,
                              "refs/tags/" + typed,
                              "refs/heads/" + typed,
                              "refs/remotes/" + typed,
                              "refs/remotes/" + typed + "/HEAD"};
    if (prefix != meanings.back() || !ref_prefixes.contains(typed)) continue;
    for (const std::string& meaning : meanings) prefixes.erase(meaning);
    const bool is_known = typed == "HEAD" || is_object_id(typed) ||
                          std::ranges::any_of(meanings, [&](const std::string& meaning) {
                            return branches_and_tags.contains(meaning);
                          });
    if (!is_known) patterns.insert(typed.starts_with("refs/") ? typed : "refs/" + typed);
  }
  for (const std::string& prefix : prefixes) {
    if (std::string_view("refs/").starts_with(prefix)) return {"refs/*"};
    if (prefix.starts_with("refs/")) patterns.insert(prefix + '*');
  }
  std::erase_if(patterns, is_branch_or_tag);
  return patterns;
}

}  // namespace ww::git
