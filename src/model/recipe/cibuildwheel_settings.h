// Translates "as under cibuildwheel" into ordinary settings, so that no step has to ask where its recipe came
// from.
#pragma once

#include "model/recipe/recipe.h"

namespace ww::recipe {

// Fills in what the key `cibuildwheel: true` stands for. docs/projects.md describes it.
void follow_cibuildwheel(Recipe& recipe);

// Whether a section runs a project's cibuildwheel commands. A generated recipe gives those CIBUILDWHEEL.
bool runs_cibuildwheel_commands(const StepOptions& options);

}  // namespace ww::recipe
