// The ready-built libraries of a build, installed as one prefix.
#pragma once

#include "formats/packaging/platform.h"
#include "steps/image/assembly_context.h"

namespace ww::image {

// Of `packages`, which holds package files by name: those that `names` names, and all that they need.
store::Tree select_packages(const AssemblyContext& assembly, const store::Tree& packages,
                            const std::vector<std::string>& names);

// Some packages bring a Python for their scripts. It is left out, unless the recipe names it.
store::Tree assemble_libraries(const AssemblyContext& assembly, const store::Tree& packages,
                               const std::string& prefix, bool with_python);

// `root` with links that show the headers and libraries of `prefix` below /usr too, where a distribution has
// them and where projects look. `place` is where the prefix is mounted.
store::Tree link_into_root(store::Tree root, const store::Tree& prefix, const std::string& place);

// Of such a prefix, the libraries that a wheel for `platform` may expect of any system and that an assembled
// root lacks, such as libX11, with all that they load. They lie at the top of the result. Those that a wheel
// bundles all the same, as glib, are left out.
store::Tree system_libraries_in(const store::Tree& prefix, const packaging::Platform& platform,
                                const store::Store& store);

}  // namespace ww::image
