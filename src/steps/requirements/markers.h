// Whether a requirement's marker holds for a target, as pip judges it.
//
// It is for requirements that must be acted on before pip resolves: a place to build, or the project's
// extras.
#pragma once

#include "steps/image/step_factory.h"

namespace ww::requirements {

struct MarkerVerdict {
  bool holds = false;
  std::optional<StepId> pending;  // the query that must be answered before that is known
};

// One without a marker holds.
MarkerVerdict judge_marker(image::StepFactory& factory, const image::Python& python,
                           const std::string& requirement);

}  // namespace ww::requirements
