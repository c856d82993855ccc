// Tells which files of one folder any process has opened, in a sandbox or not.
#pragma once

#include <set>
#include <string>

#include "core/base/file.h"

namespace ww {

class OpenWatch {
 public:
  explicit OpenWatch(const fs::path& folder);

  struct Opened {
    std::set<std::string> all;
    std::set<std::string> written;
  };
  // The names of the files that were opened since the last call.
  Opened take_opened() const;

 private:
  Fd watch_;
};

}  // namespace ww
