// Chooses the files of earlier runs that --prune removes from the output folder.
#pragma once

#include <set>

#include "release/deliver.h"

namespace ww::release {

// Paths relative to the output folder.
struct OldWheels {
  std::vector<std::string> replaced;   // with their sdists and debugging archives
  std::vector<std::string> unmatched;  // the wheels for which a partial run has made none with the same tags
};

// Looks among `present` for the files of the projects whose wheels are among `delivered`. A run that built
// only a part of its recipes replaces a project's files only if it has a new wheel for each old one: the rest
// may be another shard's, or the last good ones.
OldWheels choose_old_wheels(const std::set<std::string>& delivered, const std::vector<std::string>& present,
                            bool is_partial);

// The same for what earlier runs have delivered to the folder, less the files that `is_input` holds back.
OldWheels find_old_wheels(const Destination& destination, bool is_partial,
                          const std::function<bool(const fs::path&)>& is_input);

}  // namespace ww::release
