#include "formats/wheel/install_path.h"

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

}  // namespace ww::wheel
