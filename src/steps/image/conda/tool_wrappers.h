// Scripts that take the place of programs among an image's tools.
#pragma once

#include "core/store/store.h"

namespace ww::image {

// The folder of the tools to which such a program moves. It finds its libraries from there too.
inline const std::string wrapped_programs = "libexec";

// One of this folder's scripts, as an executable file.
store::TreeEntry embedded_script(const std::string& name, const store::Store& store);

// Puts `script` in place of bin/<program>, if the tools have that.
void wrap_program(store::Tree& tools, const std::string& program, const std::string& script,
                  const store::Store& store);

}  // namespace ww::image
