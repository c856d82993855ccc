// What a binary shows of the options that it was built with.
#pragma once

#include <set>
#include <string>

#include "formats/elf/summary.h"

namespace ww::elf {

struct BuildTraits {
  std::set<unsigned> optimisation;  // 0 for -O0 up to 3 for -O3; empty unless it records its options
  std::set<std::string> hardening;  // "a stack protector"
};

// Throws Fault::input if `bytes` are damaged.
BuildTraits read_build_traits(std::string_view bytes, const Summary& summary);

}  // namespace ww::elf
