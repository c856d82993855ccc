// A step of wheelworks' own GitHub Action. It takes the settings that cibuildwheel would, so it counts as a
// run of that.
#pragma once

#include "app/cibuildwheel/workflows/build_call.h"

namespace ww::cibuildwheel {

// One for each project that its `args` name. A recipe or a collection is none.
std::vector<BuildCall> calls_of_own_action(BuildCall call, const Environment& inputs);

}  // namespace ww::cibuildwheel
