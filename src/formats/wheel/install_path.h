// An InstallPath is where a wheel's member lies once it is installed. The loader follows $ORIGIN from there,
// not from its name in the wheel.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace ww::wheel {

struct InstallPath {
  // The way from one of these to another differs between systems, so no RPATH can span two.
  enum class Root : std::uint8_t { site_packages, prefix, headers };

  Root root = Root::site_packages;
  std::string path;  // empty for the root itself

  static InstallPath of(std::string_view member);

  InstallPath folder() const;
  // Where an RPATH entry of a file in this folder leads. None if it is not relative to $ORIGIN, or leaves the
  // root.
  std::optional<InstallPath> follow(std::string_view entry) const;
  // The RPATH entry that leads from this folder to `other`, which has the same root.
  std::string entry_for(const InstallPath& other) const;

  bool operator==(const InstallPath&) const = default;
  std::strong_ordering operator<=>(const InstallPath&) const = default;
};

// "scripts" for "demo-1.0.data/scripts/run"; empty outside the .data folder.
std::string_view scheme_of(std::string_view member);

// What follows "$ORIGIN" or "${ORIGIN}" in an RPATH entry that starts with it.
std::optional<std::string_view> after_origin(std::string_view entry);

}  // namespace ww::wheel
