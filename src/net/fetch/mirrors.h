// Mirror files: the user's own places to look for a file, before the URLs that a recipe names.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "net/http/client.h"

namespace ww::fetch {

struct Mirror {
  enum class Kind : std::uint8_t { folder, pattern, prefix };

  Kind kind = Kind::folder;
  std::string place;              // an absolute path; a URL with {sha256} or {filename}; or the prefix
  std::vector<std::string> urls;  // what stands in for a prefix
};

struct Mirrors {
  std::vector<Mirror> list;
  bool upstream = true;                                 // false: never contact a recipe's own URLs
  std::map<http::UrlRange, http::Headers> credentials;  // read from the variables that files name
  std::map<std::string, std::string> unset_variables;   // by origin: one of those that has no value
  bool is_for_scripts = false;                          // see for_scripts() in locations.h

  // The URLs that `list` names, in any role.
  std::set<http::UrlRange> named_urls() const;
};

// Each of `names` is a mirror file, a folder of downloads or a ready-made set; they are joined in order.
// Throws Fault::input.
Mirrors load_mirrors(const std::vector<std::string>& names);
std::vector<std::string> ready_made_sets();

}  // namespace ww::fetch
