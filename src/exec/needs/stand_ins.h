// Lets a script call yum, or use a tool or a header of the official images, in an image that has none of
// them.
//
// Each is a small script that leaves a mark. If the mark is for something that the recipe lacks, it also ends
// the step, which the run then tries again with that added. So nothing is guessed, and nothing is fetched in
// vain. A header or a library cannot leave a mark, so there the step notices that the file was opened.
#pragma once

#include "model/catalog/catalog.h"

namespace ww::needs {

inline const std::string stand_in_folder = "stand-ins";  // among a step's helper files, and last on its PATH
inline const std::string stand_in_prelude = "stand-ins/hidden/define";  // to be sourced

inline const std::string stand_in_files = "stand-ins/files";  // headers, and files for pkg-config and linkers

// Where the official images have such a file, and its stand-in among the helper files.
std::map<std::string, std::string> standard_files();

// Set for a second try, in which apt, apk and sudo work too.
inline const std::string any_system_variable = "WHEELWORKS_ANY_SYSTEM";

// By their paths among the helper files.
std::map<std::string, std::string> stand_ins_for(const catalog::Catalog& catalog,
                                                 const recipe::Variant& variant);

// For the marks among `names`, which are those in /build: lines for the step's log, which a LackWatch reads.
// `opened` are names in stand_in_files.
std::string describe_marks(const std::vector<std::string>& names, const std::set<std::string>& opened);

}  // namespace ww::needs
