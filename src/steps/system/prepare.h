// The recipe's `prepare`: one script for each image, as root, whose traces every later step on that image
// sees.
#pragma once

#include "steps/system/libraries.h"

namespace ww::system {

// What the script did to the source that it was given.
struct Changes {
  StepId traces{};
  std::string folder;  // where it saw the source's files
  bool saw_history = false;

  source::PlannedSource applied_to(source::PlannedSource source, image::StepFactory& factory) const;
};

// From now on, `factory` makes building steps in the prepared system. `source` may be null. Nothing if no
// script runs.
std::optional<Changes> plan_prepare(image::StepFactory& factory, const system::Libraries& libraries,
                                    const source::PlannedSource* source);

}  // namespace ww::system
