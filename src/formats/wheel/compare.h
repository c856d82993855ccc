// Tells how two outputs of one step differ, looking inside wheels.
#pragma once

#include "core/store/store.h"

namespace ww::wheel {

// A line for each file, or each member of a wheel, that differs.
std::vector<std::string> compare_outputs(const store::Store& store, const Digest& first,
                                         const Digest& second);

}  // namespace ww::wheel
