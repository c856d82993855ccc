// Lets `why STEP` and `shell STEP` stand alone: they take the recipes and the options of the last build.
#pragma once

#include "app/cli/command.h"
#include "model/recipe/recipe.h"

namespace ww::cli {

inline const Operands step_operands{
    .name = "STEP",
    .help = "A step's name, or the end of it; then recipes (default: those of the last build)",
    .least = 1,
    .most = -1};

void remember_invocation(const Arguments& arguments, const std::vector<recipe::Recipe>& recipes);

// `arguments` without its first operand, the step. If that leaves no recipe, the rest comes from the last
// build in this folder, or else from the last build of the recipe that the step's name starts with.
Arguments arguments_for_step(Arguments arguments);

}  // namespace ww::cli
