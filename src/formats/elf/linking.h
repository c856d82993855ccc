// Changes what a linker finds in an object file, an archive of them, or a shared library.
// Each edit is made in place and moves nothing. All throw Fault::input if a file is damaged.
#pragma once

#include <set>
#include <string>

namespace ww::elf {

using Names = std::set<std::string, std::less<>>;

// Hides the symbols of a shared library whose version is not among `versions`. Returns the others.
Names keep_only_versions(std::string& library, const Names& versions);

// Has a shared library need none of these versions. Their symbols then bind to any library that has the name.
void drop_needed_versions(std::string& library, const Names& versions);

// Turns the definitions of these symbols into references. The archive's index is left stale.
void undefine(std::string& archive, const Names& symbols);

// The same for a template's instance in all but the smallest member that has it, so that it draws in the
// least.
void undefine_repeats(std::string& archive);

// Makes the linker discard the debugging sections.
void exclude_debugging(std::string& object_or_archive);

}  // namespace ww::elf
