// One conda package file, unpacked into the store as it would be installed below a prefix.
#pragma once

#include "formats/archive/reader.h"

namespace ww::image {

struct UnpackedPackage {
  store::Tree files;
  std::string licence;                          // as the package states it
  std::map<std::string, std::string> licences;  // the texts, by their file names
  bool for_any_python = false;  // its site-packages and python-scripts still have to be put in place
  std::vector<std::string> entry_points;  // "pip = pip._internal.cli.main:main"
};

// Says by path whether a file or symlink is wanted. Others never reach the store.
using PathFilter = std::function<bool(const std::string& path)>;

// `file` is a .conda or a .tar.bz2. Folders come only with their contents, and the package's scripts never
// run. Bytecode is made valid whatever its source's time.
UnpackedPackage unpack_package(const fs::path& file, const std::string& prefix, const PathFilter& wanted,
                               const store::Store& store, const Cancellation& cancel);

// Those of its files, below the prefix.
std::vector<std::string> paths_of_package(const fs::path& file, const store::Store& store,
                                          const Cancellation& cancel);
// The names of the packages that it depends on.
std::vector<std::string> needs_of_package(const fs::path& file, const store::Store& store,
                                          const Cancellation& cancel);

// Replaces `placeholder` in each C string, padded so that nothing after that string moves.
std::string relocate_binary(std::string bytes, const std::string& placeholder, const std::string& prefix);

}  // namespace ww::image
