// One conda package file, unpacked into the store as it would be installed below a prefix.
#pragma once

#include "steps/image/assembly_context.h"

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
UnpackedPackage unpack_package(const AssemblyContext& assembly, const Digest& file, const std::string& prefix,
                               const PathFilter& wanted);

struct PackageDescription {
  std::vector<std::string> paths;  // of its files, below the prefix
  std::vector<std::string> needs;  // the names of the packages that it depends on
};
PackageDescription describe_package(const AssemblyContext& assembly, const Digest& file);

// Replaces `placeholder` in each C string, padded so that nothing after that string moves.
std::string relocate_binary(std::string bytes, const std::string& placeholder, const std::string& prefix);

}  // namespace ww::image
