// Which files of a source may be scripts of its build.
#pragma once

#include "core/store/store.h"

namespace ww::source {

bool is_documentation_or_test(std::string_view path);

// A file that a build might run.
bool is_script(std::string_view path, const store::TreeEntry& entry);

}  // namespace ww::source
