#include "formats/wheel/links.h"

#include <re2/re2.h>

#include <algorithm>

#include "core/base/text.h"

namespace ww::wheel {

InstallPath InstallPath::of(std::string_view member) {
  const std::string_view scheme = scheme_of(member);
  if (scheme.empty()) return {.path = std::string(member)};
  const std::string rest(member.substr(member.find('/') + scheme.size() + 2));
  if (scheme == "platlib" || scheme == "purelib") return {Root::site_packages, rest};
  if (scheme == "scripts") return {Root::prefix, "bin/" + rest};
  return {scheme == "data" ? Root::prefix : Root::headers, rest};
}

InstallPath InstallPath::folder() const {
  const std::size_t slash = path.rfind('/');
  return {root, slash == std::string::npos ? "" : path.substr(0, slash)};
}

std::optional<InstallPath> InstallPath::follow(std::string_view entry) const {
  const auto rest = after_origin(entry);
  if (!rest) return std::nullopt;
  InstallPath place = *this;
  for (const std::string& part : split(*rest, '/')) {
    if (part == "..") {
      if (place.path.empty()) return std::nullopt;
      place = place.folder();
    } else if (!part.empty() && part != ".") {
      place.path.append(place.path.empty() ? "" : "/").append(part);
    }
  }
  return place;
}

std::string InstallPath::entry_for(const InstallPath& other) const {
  const std::vector<std::string> from = split(path, '/');
  const std::vector<std::string> to = split(other.path, '/');
  auto [up, down] = std::ranges::mismatch(from, to);
  std::string entry = "$ORIGIN";
  for (; up != from.end(); ++up) entry += "/..";
  for (; down != to.end(); ++down) entry += '/' + *down;
  return entry;
}

std::string_view scheme_of(std::string_view member) {
  const auto top = split_once(member, "/");
  if (!top || !top->first.ends_with(".data")) return {};
  const auto scheme = split_once(top->second, "/");
  return scheme ? scheme->first : std::string_view();
}

std::optional<std::string_view> after_origin(std::string_view entry) {
  const std::string_view first = entry.substr(0, entry.find('/'));
  if (first != "$ORIGIN" && first != "${ORIGIN}") return std::nullopt;
  return entry.substr(first.size());
}

Links::Links(const std::vector<Binary>& binaries) {
  for (const Binary& binary : binaries) {
    const InstallPath folder = InstallPath::of(binary.member).folder();
    by_name_.emplace(base_name(binary.member), std::pair(folder, &binary));
    needed_by_any_.insert(binary.elf.needed.begin(), binary.elf.needed.end());
    auto& order = search_order_[&binary];
    for (const std::string& entry : binary.elf.search_path) {
      const auto searched = folder.follow(entry);
      if (!searched) continue;
      order.emplace(*searched, order.size());
      searched_by_any_.insert(*searched);
    }
  }
}

const Binary* Links::direct(const Binary& from, const std::string& needed) const {
  const auto [first, last] = by_name_.equal_range(base_name(needed));
  if (contains(needed, "/")) {
    const auto place = InstallPath::of(from.member).folder().follow(needed);
    const auto found = std::find_if(
        first, last, [&](const auto& item) { return place && item.second.first == place->folder(); });
    return found == last ? nullptr : found->second.second;
  }
  const auto& order = search_order_.at(&from);
  const Binary* best = nullptr;
  std::size_t best_rank = order.size();
  for (auto item = first; item != last; ++item) {
    const auto rank = order.find(item->second.first);
    if (rank == order.end() || rank->second >= best_rank) continue;
    best = item->second.second;
    best_rank = rank->second;
  }
  return best;
}

const Binary* Links::reachable(const Binary& from, const std::string& needed) const {
  if (const Binary* found = direct(from, needed)) return found;
  if (!needed_by_any_.contains(base_name(from.member))) return nullptr;
  const auto [first, last] = by_name_.equal_range(needed);
  const auto found = std::find_if(
      first, last, [&](const auto& item) { return searched_by_any_.contains(item.second.first); });
  return found == last ? nullptr : found->second.second;
}

const Binary* Links::only_one_named(const std::string& needed) const {
  const auto [first, last] = by_name_.equal_range(base_name(needed));
  return first != last && std::next(first) == last ? first->second.second : nullptr;
}

bool is_excluded(const std::string& library, const std::vector<std::string>& patterns) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return matches_glob(pattern, library) || matches_glob(pattern, base_name(library));
  });
}

std::string library_stem(const std::string& file_name) {
  static const RE2 version(R"((-\d+)?\..*)", RE2::Latin1);
  std::string stem = base_name(file_name);
  RE2::Replace(&stem, version, "");
  return stem;
}

std::vector<std::string> names_of_library(const std::string& file_name) {
  const std::string stem = to_lower(library_stem(file_name));
  return stem.starts_with("lib") && stem.size() > 3 ? std::vector{stem, stem.substr(3)} : std::vector{stem};
}

}  // namespace ww::wheel
