// The recipe that an operand of `build` and its kin stands for.
#pragma once

#include "recipe/recipe.h"

namespace ww::run {

inline constexpr const char* default_recipe_name = "wheelworks.yaml";

// A recipe file as it is; a folder's wheelworks.yaml; or else a recipe made on the spot for a project's
// folder or an sdist. The path of one so made names no file, but places its lock: in the folder, or for an
// sdist in the current one. Unless `quiet`, standard error gets the settings that are not honoured.
recipe::RecipeText recipe_for(const fs::path& operand, bool quiet);

}  // namespace ww::run
