// Where a wheel's files lie once installed, and which of them answers a DT_NEEDED entry.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "formats/wheel/wheel_file.h"

namespace ww::wheel {

// An InstallPath is where a wheel's member lies once it is installed. The loader follows $ORIGIN from there,
// not from its name in the wheel.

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

// Refers to the binaries, which must outlive it.
class Links {
 public:
  explicit Links(const std::vector<Binary>& binaries);

  // The file that `from` finds through its own search path.
  const Binary* direct(const Binary& from, const std::string& needed) const;
  // Also one that another file's search path leads to, if `from` is a library that others load: by then the
  // loader has inherited their paths.
  const Binary* reachable(const Binary& from, const std::string& needed) const;
  // The one file of that name in the wheel, wherever it is.
  const Binary* only_one_named(const std::string& needed) const;

 private:
  std::multimap<std::string, std::pair<InstallPath, const Binary*>> by_name_;  // with its folder
  std::map<const Binary*, std::map<InstallPath, std::size_t>> search_order_;
  std::set<InstallPath> searched_by_any_;
  std::set<std::string> needed_by_any_;
};

// Patterns name libraries that the user's system will provide.
bool is_excluded(const std::string& library, const std::vector<std::string>& patterns);

// "libyaml" for "libyaml-0.so.2" or "libyaml.a".
std::string library_stem(const std::string& file_name);
// What folders and licence files may call it, in lower case: "libyaml" and "yaml".
std::vector<std::string> names_of_library(const std::string& file_name);

}  // namespace ww::wheel
