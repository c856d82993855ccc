// Finds scripts that were saved with CRLF. They fail as "not found" or "bad interpreter", which sends people
// the wrong way.
#pragma once

#include "core/store/store.h"

namespace ww::script {

// The first file of `source` that `script` appears to run, and whose first line ends in CRLF.
std::optional<std::string> find_crlf_script(std::string_view script, const store::Tree& source,
                                            const store::Store& store);

}  // namespace ww::script
