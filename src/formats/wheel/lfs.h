// The guard `lfs-pointer`: the small text that Git LFS keeps in a repository, shipped in place of the file.
#pragma once

#include "core/store/store.h"
#include "formats/wheel/finding.h"

namespace ww::wheel {

bool is_lfs_pointer(std::string_view content);

// One finding for all of `pointers`, if there are any.
Findings check_lfs_pointers(const std::vector<std::string>& pointers, Severity severity);

// Throws Fault::step if `files` hold a pointer. `what` is their name in the message: "the sdist".
void refuse_lfs_pointers(const store::Tree& files, const store::Store& store, std::string_view what);

}  // namespace ww::wheel
