// Finds out which conda-forge or Debian package a library belongs to, from the image's own records.
#pragma once

#include "wheel/library_view.h"
#include "wheel/repair.h"

namespace ww::wheel {

// `library` is a path in the view, without symlinks.
std::optional<LibraryOrigin> conda_package_of(const LibraryView& view, const fs::path& library);

// Gives a provenance to each library that has none and that a package owns.
void attribute_to_debian_packages(const LibraryView& view, std::vector<BundledLibrary>& libraries);

}  // namespace ww::wheel
