// Keeps the shared libraries that a wheel needs and that only its build's own folders hold.
#pragma once

#include "core/store/store.h"
#include "formats/wheel/library_view.h"

namespace ww::script {

// In a build's output: those libraries by their paths in the sandbox, and its LD_LIBRARY_PATH.
inline const std::string left_folder = "left";
inline const std::string library_path_file = "library-path";

// Looks for what the wheels in `output` load, as the loader would in `view`, and adds what lies in one of the
// `transient` folders. Relative folders start at `cwd`.
void keep_left_libraries(store::Tree& output, wheel::LibraryView view,
                         const std::vector<std::string>& transient, const fs::path& cwd,
                         const store::Store& store);

}  // namespace ww::script
