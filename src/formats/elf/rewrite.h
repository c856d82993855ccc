// A Rewrite describes a new file in terms of an old one, so that the caller decides where its bytes live.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ww::elf {

// Starts as zeros. The copies are made first, then the patches, each in order.
struct Rewrite {
  struct Copy {
    std::uint64_t to = 0;
    std::string_view bytes;  // of the old file
  };
  struct Patch {
    std::uint64_t to = 0;
    std::string bytes;
  };

  std::uint64_t size = 0;
  std::vector<Copy> copies;
  std::vector<Patch> patches;

  // `output` holds `size` zeros.
  void write_to(std::span<char> output) const;
  std::string to_string() const;
};

}  // namespace ww::elf
