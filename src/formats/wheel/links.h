// Finds which of a wheel's own files answers a DT_NEEDED entry.
#pragma once

#include <map>
#include <set>

#include "formats/wheel/contents.h"
#include "formats/wheel/install_path.h"

namespace ww::wheel {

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
