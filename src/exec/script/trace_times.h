// Records the times that a script as root gave to files, as generations of trees (see source/file_times.h).
#pragma once

#include "core/store/store.h"

namespace ww::script {

// Keeps what matters of those times: their order, among themselves and against the files of the source.
class TraceTimes {
 public:
  // Reads the times of all files below `folders`, so it must come before they are moved into the store.
  TraceTimes(const std::vector<fs::path>& folders, fs::file_time_type script_started);

  // `tree` holds what lay in one of the folders.
  store::Tree dated(store::Tree tree, const fs::path& folder) const;

 private:
  std::map<fs::path, int> generations_;
};

// For what a script installed in the system, whose times the executors do not keep.
store::Tree date_after_source(store::Tree tree);

}  // namespace ww::script
