// Which installed Python package a library came from, for the SBOM and the licences.
#pragma once

#include "formats/wheel/library_view.h"

namespace ww::wheel {

// The package that installed `library`, or else a file with its bytes. Packages are looked for
// in `environments`, and in the folders above the library.
std::optional<LibraryOrigin> python_package_of(const LibraryView& view, const FoundFile& library,
                                               std::vector<fs::path> environments);

}  // namespace ww::wheel
