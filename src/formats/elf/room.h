// Finds room in a linked file for one more segment, and for the program header that describes it.
#pragma once

#include "formats/elf/tables.h"

namespace ww::elf {

// A stretch of a loaded segment.
struct Block {
  std::uint64_t offset = 0;
  std::uint64_t address = 0;
  std::uint64_t size = 0;

  bool holds_offset(std::uint64_t at) const { return at >= offset && at - offset < size; }
  bool holds_address(std::uint64_t at) const { return at >= address && at - address < size; }
};

// A block keeps its address modulo this, which is more than any table in one asks for.
constexpr std::uint64_t block_alignment = 16;

// What must make way for the program header table to grow where it is; perhaps nothing. Only headers and
// dynamic entries point into it. None if something else is in the way, or if no sections say what is.
std::optional<Block> block_after_headers(const Tables& tables);

// An empty segment beyond all others. `with_headers`: it will start with the program header table.
Segment place_new_segment(const Tables& tables, bool with_headers);

}  // namespace ww::elf
