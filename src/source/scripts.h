// What a source's build scripts say about their needs, found by reading them. It errs towards yes.
#pragma once

#include "store/store.h"

namespace ww::source {

bool is_documentation_or_test(std::string_view path);

// A file that a build might run.
bool is_script(std::string_view path, const store::TreeEntry& entry);

// Whether its backend runs no git, but leaves ignored files out of a wheel only if it finds a .git.
bool heeds_ignores_in_a_checkout(const store::Tree& tree, const std::string& subdir,
                                 const store::Store& store);

// Whether a build would ask git for a version or a list of files. It reads `recipe_scripts`, the build files
// in `subdir` and at the top, and the scripts that those name.
bool asks_git(const store::Tree& tree, const std::string& subdir, const std::string& recipe_scripts,
              const store::Store& store);

}  // namespace ww::source
