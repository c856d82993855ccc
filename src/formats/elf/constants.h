// The texts among a file's constants, such as a path that was compiled in. Search paths and debugging
// sections do not count.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ww::elf {

struct Constant {
  std::uint64_t offset = 0;  // in the file
  std::string text;
  std::uint64_t spare = 0;  // the NULs after the one that ends it
};

// Throws Fault::input if the file is damaged.
std::vector<Constant> constants_holding(std::string_view bytes, std::string_view part);

// Writes each text at its offset. The caller has seen to it that they fit.
void write_constants(std::span<char> bytes, const std::vector<Constant>& constants);

}  // namespace ww::elf
