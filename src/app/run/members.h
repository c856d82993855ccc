// The recipes of a collection's packages, each made from its own settings and its override.
#pragma once

#include "app/run/request.h"
#include "exec/planner/plan.h"

namespace ww::run {

// `sdist` is empty for a package from another source. A fault in the settings is a part of the result.
recipe::Member read_member(const Request& request, const recipe::Recipe& recipe,
                           const planner::WantedMember& wanted, const fs::path& sdist);

// The recipe that `-r` stands for. One that is to be kept has the other options of a collection too.
recipe::RecipeText recipe_of_requirements(const Request& request, bool is_to_keep = false);

}  // namespace ww::run
