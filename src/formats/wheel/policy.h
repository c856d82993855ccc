// The levels of one C library on one architecture, read from policy.txt, and the libraries that stand outside
// them.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string_view>
#include <vector>

#include "formats/elf/summary.h"
#include "formats/packaging/platform.h"

namespace ww::wheel {

// Tells which C library an ELF file is for, and which of its libraries are the loader and libpython.

using packaging::level_name;
using packaging::Libc;
using packaging::Platform;

// The C library that a file is bound to, if it shows.
std::optional<Libc> libc_of(const elf::Summary& file);

// The dynamic loader is there on every system, and is never judged or bundled.
bool is_loader(std::string_view library);
bool is_libpython(std::string_view library);

struct Level {
  unsigned minor = 0;
  std::string name;   // "manylinux_2_17"
  std::string alias;  // "manylinux2014", or empty
  std::set<std::string> libraries;
  std::set<std::string> versions;
  std::map<std::string, std::set<std::string>> banned_symbols;  // by library
};

struct Policy {
  Libc libc = Libc::glibc;
  std::string architecture;
  // Oldest first. Each allows all that the one before it does.
  std::vector<Level> levels;

  static Policy of(Libc libc, std::string_view architecture);

  // Whether a symbol version is one of those that levels limit.
  bool governs(std::string_view version) const;
  std::optional<std::size_t> find_level(unsigned minor) const;
  // Past the last level it is "linux_x86_64".
  std::string tag(std::size_t level) const;
  // With the older spelling, where there is one.
  std::vector<std::string> spellings(std::size_t level) const;
};

}  // namespace ww::wheel
