// Paths of the sandbox that are compiled into a binary. On a user's machine they lead to nothing, or to
// whatever somebody has put there.
#pragma once

#include <map>

#include "formats/elf/constants.h"
#include "formats/wheel/finding.h"
#include "formats/wheel/library_view.h"
#include "formats/wheel/wheel_file.h"

namespace ww::wheel {

// Where one ready-built package's libraries are to look instead. A key that begins with a slash is the start
// of a path below the prefix. Any other is a whole text, and as long as its value.
using PathRules = std::map<std::string, std::string>;

// The constants of a ready-built library that name one of the sandbox's `folders`, as they are to be
// delivered. With no rule, a path in etc/ leads to /etc, and any other below /dev/null, where nobody can put
// a file.
std::vector<elf::Constant> redirect_paths(std::string_view bytes, const std::vector<std::string>& folders,
                                          const PathRules& rules);

// Paths in one of `folders`, but for those that are `redirected`. `bytes` are the binary's.
Findings check_sandbox_paths(const Binary& binary, std::string_view bytes,
                             const std::vector<std::string>& folders,
                             const std::vector<elf::Constant>& redirected);

// Modules that would open a library, data or settings below `prefix`.
Findings check_python_files(const WheelFile& wheel, const std::string& prefix);

// Data and plug-ins that a binary takes from one of `folders` in `view`, and that neither a rule nor the
// wheel provides. Most libraries work without their plug-ins, so those get a warning.
Findings check_data(const Binary& binary, std::string_view bytes, const std::vector<std::string>& folders,
                    const PathRules& rules, const LibraryView& view, const WheelFile& wheel);

}  // namespace ww::wheel
