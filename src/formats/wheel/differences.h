// Tells how two builds of the same thing differ, looking inside wheels.
#pragma once

#include "core/store/store.h"

namespace ww::wheel {

// A line for each member that differs, such as "a/b.so changed".
std::vector<std::string> differing_members(const fs::path& first, const fs::path& second);

// A line for each file, or each member of a wheel, that differs.
std::vector<std::string> compare_outputs(const store::Store& store, const Digest& first,
                                         const Digest& second);

}  // namespace ww::wheel
