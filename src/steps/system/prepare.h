// The recipe's `prepare`: one script for each image, as root, whose traces every later step on that image
// sees.
#pragma once

#include "steps/system/libraries.h"

namespace ww::system {

// What the script left.
struct Prepared {
  builder::Builder builder;  // whose building steps run in the prepared system
  StepId traces{};
  std::string folder;  // where the script saw the source's files
  bool saw_history = false;

  // Returns the source with the script's changes.
  source::PlannedSource applied_to(source::PlannedSource source) const;
};

// `source` may be null. Returns nothing if no script runs.
std::optional<Prepared> plan_prepare(const BuildSystem& system, const source::PlannedSource* source);

}  // namespace ww::system
