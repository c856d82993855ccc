// Tells which files of one folder any process has opened, in a sandbox or not.
#pragma once

#include <set>
#include <string>

#include "core/base/file.h"

namespace ww {

class OpenWatch {
 public:
  explicit OpenWatch(const fs::path& folder);
  OpenWatch(const OpenWatch&) = delete;
  OpenWatch& operator=(const OpenWatch&) = delete;
  ~OpenWatch();

  struct Opened {
    std::set<std::string> all;
    std::set<std::string> written;
  };
  // Their names, since the last call.
  Opened take_opened() const;

 private:
  int descriptor_;
};

}  // namespace ww
