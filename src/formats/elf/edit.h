// Changes the names by which a file is known and by which it finds its libraries.
//
// No string is ever overwritten, because a linker lets one serve as a file name, a version and the tail of a
// symbol at once. New strings go into a longer copy of the string table, in one new segment at the end of the
// file. Code and data stay where they are.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "formats/elf/rewrite.h"
#include "formats/elf/summary.h"

namespace ww::elf {

struct Edit {
  std::optional<std::string> soname;
  std::map<std::string, std::string> rename_needed;
  std::set<std::string> remove_needed;
  std::optional<std::string> last_needed;  // is added after all others
  // Becomes DT_RPATH, which also serves the file's dependencies; DT_RUNPATH goes. Empty removes both.
  std::optional<std::vector<std::string>> search_path;

  bool empty() const {
    return !soname && rename_needed.empty() && remove_needed.empty() && !last_needed && !search_path;
  }
  // What a file that read as `summary` should read as afterwards.
  Summary applied_to(Summary summary) const;
};

// Throws Fault::input if the file is damaged, and Fault::step if it cannot take the edit.
Rewrite edit(std::string_view bytes, const Edit& changes);

// Reads an edited file afresh. Throws Fault::step unless it says what is `expected` and can be mapped.
void check_edited(std::string_view bytes, const Summary& expected);

}  // namespace ww::elf
