// Finds out which conda-forge package a library belongs to, from the notes that assembling an image leaves in
// each prefix: share/wheelworks/packages/NAME/about, and licenses/ beside it.
#pragma once

#include "wheel/library_view.h"

namespace ww::wheel {

// `library` is a path in the view, without symlinks.
std::optional<LibraryOrigin> conda_package_of(const LibraryView& view, const fs::path& library);

}  // namespace ww::wheel
