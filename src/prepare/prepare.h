// The recipe's `prepare`: one script for each image, as root, whose traces every later step on that image
// sees.
#pragma once

#include "library/libraries.h"

namespace ww::prepare {

// From now on, `factory` makes building steps in the prepared system. Returns `source`, which may be null, as
// the script left it.
std::optional<source::PlannedSource> plan_prepare(image::StepFactory& factory,
                                                  const library::Libraries& libraries,
                                                  const source::PlannedSource* source);

}  // namespace ww::prepare
