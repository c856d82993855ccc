// The sections of a recipe that do what cibuildwheel's settings ask for one build.
#pragma once

#include "app/cibuildwheel/generated_recipe.h"
#include "app/cibuildwheel/metadata.h"
#include "app/cibuildwheel/selection.h"
#include "model/recipe/expansion_limits.h"

namespace ww::cibuildwheel {

struct Context {
  const Files& files;
  const Metadata& metadata;
  const RecipeRequest& request;
  const std::vector<Target>& targets;
  Notes& notes;
  recipe::ExpansionBudget& budget;
};

struct Sections {
  // By key: `tools`, `libraries`, `prepare`, `build` and `repair`. Some may be empty.
  std::map<std::string, std::string> for_building;
  std::string test;  // without its heading
};

Sections write_sections(const Context& context, const Target& target);

}  // namespace ww::cibuildwheel
