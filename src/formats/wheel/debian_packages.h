// Finds out which Debian package a library belongs to, from the system's own records.
#pragma once

#include "formats/wheel/library_view.h"
#include "formats/wheel/repair.h"

namespace ww::wheel {

// For each library of which only the place is known, and that a package owns.
void attribute_to_debian_packages(const LibraryView& view, const std::vector<BundledLibrary*>& libraries);

}  // namespace ww::wheel
