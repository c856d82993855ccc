// Whether a requirement's marker holds for a target, as pip judges it.
//
// This is for requirements that must be acted on before pip resolves: a place to build, or the project's
// extras.
#pragma once

#include "steps/requirements/install_target.h"

namespace ww::requirements {

// It is true for a requirement without a marker. Throws planner::Unanswered until pip has judged it.
bool marker_holds(const InstallTarget& target, const std::string& requirement);

}  // namespace ww::requirements
