// Lets a script call yum, or use a tool or a header of the official images, in an image that has none of
// them.
//
// Each stand-in is a small script that leaves a finding: see script::Workspace::findings(). If the recipe
// lacks what was asked for, it also ends the step, which the run then tries again with that added. So nothing
// is guessed, and nothing is fetched in vain. A header or a library cannot act, so the step watches it being
// opened.
#pragma once

#include "model/catalog/catalog.h"

namespace ww::needs {

// The kinds of finding that stand-ins leave. The subject of each is the name that was asked for.
namespace asks_for {
inline const std::string package = "package";  // of a package manager
inline const std::string command = "command";  // of the official images
inline const std::string file = "file";        // one of stand_in_files
inline const std::string foreign = "foreign";  // a command that only other distributions have
}  // namespace asks_for
// The kind that a guard among an image's tools leaves. Its subject is the guard, and its text the log's line.
inline const std::string guard_finding = "guard";

inline const std::string stand_in_folder = "stand-ins";  // among a step's helper files, and last on its PATH
inline const std::string stand_in_prelude = "stand-ins/hidden/define";  // to be sourced

inline const std::string stand_in_files = "stand-ins/files";  // headers, and files for pkg-config and linkers

// Where the official images have such a file, and its stand-in among the helper files.
std::map<std::string, std::string> standard_files();

// Set for a second try, in which apt, apk and sudo work too.
inline const std::string any_system_variable = "WHEELWORKS_ANY_SYSTEM";

// The contents of all stand-ins, by their paths among the helper files.
std::map<std::string, std::string> stand_ins_for(const catalog::Catalog& catalog,
                                                 const recipe::Variant& variant);

}  // namespace ww::needs
