// Chooses the files of earlier runs that --prune removes from the output folder.
#pragma once

#include <set>

#include "steps/release/deliver.h"

namespace ww::release {

// Paths relative to the output folder.
struct OldWheels {
  std::vector<std::string> replaced;  // with their sdists and debugging archives
  std::vector<std::string>
      unmatched;  // older wheels for which the run has made none with the same tags and flavour
};

// Looks among `present` for the files that `delivered` replaces: those with the project, the tags and the
// flavour (such as "+cpu") of a new file, and a lower version. Any other may be another job's, or the last
// good one of its kind.
OldWheels choose_old_wheels(const std::set<std::string>& delivered, const std::vector<std::string>& present);

// The same for what earlier runs have delivered to the folder, less the files that `is_input` holds back.
OldWheels find_old_wheels(const Destination& destination,
                          const std::function<bool(const fs::path&)>& is_input);

}  // namespace ww::release
