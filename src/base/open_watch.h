// Tells which files of one folder any process has opened, in a sandbox or not.
#pragma once

#include <set>
#include <string>

#include "base/file.h"

namespace ww {

class OpenWatch {
 public:
  explicit OpenWatch(const fs::path& folder);
  OpenWatch(const OpenWatch&) = delete;
  OpenWatch& operator=(const OpenWatch&) = delete;
  ~OpenWatch();

  // Their names, since the last call.
  std::set<std::string> take_opened() const;

 private:
  int descriptor_;
};

}  // namespace ww
