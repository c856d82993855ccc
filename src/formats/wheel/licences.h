// The licence texts of bundled libraries: where they are found, and the guard for one that has none.
#pragma once

#include "formats/wheel/finding.h"
#include "formats/wheel/repair.h"
#include "formats/wheel/wheel_file.h"

namespace ww::wheel {

// Whether a file's name is one that licences usually have, such as COPYING or LICENSE.txt.
bool is_licence_name(const std::string& file_name);

// All files below a folder of the view.
std::vector<LicenceFile> licences_in(const LibraryView& view, const fs::path& folder);

// For a library whose origin brought none: those that were installed beside it, or else GCC's for its
// runtimes.
void complete_licences(BundledLibrary& library, const RepairOptions& options);

// `how` says what is the matter with a library's member: "is bundled".
Findings check_licences(const WheelFile& wheel, const std::vector<BundledLibrary>& libraries,
                        std::string_view how);

}  // namespace ww::wheel
