// Notes which sources the shared libraries of a project's own script came from, while those are still there.
// wheel/package_notes.h has the form.
#pragma once

#include "core/store/store.h"

namespace ww::script {

// `folders` are those of the host in which the script worked. `made` holds what it left elsewhere. `project`
// is the project's folder, whose licence is not that of a library in it. A library's source is the nearest
// folder there with a licence file that holds a file of its name, or else one that is named after it. The
// result is a prefix, and empty if there are no libraries.
store::Tree note_built_libraries(const store::Tree& made, const std::vector<fs::path>& folders,
                                 const fs::path& project, const store::Store& store);

}  // namespace ww::script
