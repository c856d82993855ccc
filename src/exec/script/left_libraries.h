// Keeps the shared libraries that a wheel needs and that only its build's own folders hold, and notes where
// they came from.
#pragma once

#include "core/store/store.h"
#include "formats/wheel/library_view.h"

namespace ww::script {

// In a build's output: those libraries by their paths in the sandbox, and its LD_LIBRARY_PATH.
inline const std::string left_folder = "left";
inline const std::string library_path_file = "library-path";

// Looks for what the wheels in `output` load, as the loader would in `view`, and adds what lies in one of the
// `transient` folders, with notes on the Python packages that hold them, and the licences of their crates.
// Relative folders start at `cwd`.
void keep_left_libraries(store::Tree& output, wheel::LibraryView view,
                         const std::vector<std::string>& transient, const fs::path& cwd,
                         const store::Store& store);

// Notes which sources the libraries of a project's own script came from, while those are still there.
// wheel/package_notes.h has the form.

// `folders` are those of the host in which the script worked. `made` holds what it left elsewhere. `project`
// is the project's folder, whose licence is not that of a library in it. A library's source is the nearest
// folder there with a licence file that holds a file of its name, or else one that is named after it. The
// result is a prefix, and empty if there are no libraries.
store::Tree note_built_libraries(const store::Tree& made, const std::vector<fs::path>& folders,
                                 const fs::path& project, const store::Store& store);

}  // namespace ww::script
