#include "run/project_recipe.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/log.h"
#include "cibuildwheel/generated_recipe.h"

namespace ww::run {

recipe::RecipeText recipe_for(const fs::path& operand, bool quiet) {
  std::error_code unreachable;
  const bool is_folder = fs::is_directory(operand, unreachable);
  const fs::path own_recipe = (operand / default_recipe_name).lexically_normal();
  if (is_folder && fs::exists(fs::symlink_status(own_recipe, unreachable)))
    return recipe::read_recipe(own_recipe);
  if (operand == default_recipe_name && !fs::exists(fs::symlink_status(operand, unreachable))) {
    throw Error(Fault::input, fmt::format("there is no {} in this folder", default_recipe_name),
                cibuildwheel::is_project(".")
                    ? "give `.` to go by the project's own settings, or write a recipe with `wheelworks init`"
                    : "name a recipe, a Python project's folder or an sdist");
  }
  const bool is_yaml = !is_folder && (operand.extension() == ".yaml" || operand.extension() == ".yml");
  if (is_yaml || !cibuildwheel::is_project(operand)) {
    if (!is_folder) return recipe::read_recipe(operand);
    throw Error(Fault::input,
                fmt::format("{} holds no {}, pyproject.toml or setup.py",
                            fs::weakly_canonical(operand).string(), default_recipe_name),
                "name a recipe, a Python project's folder or an sdist");
  }
  const cibuildwheel::GeneratedRecipe draft =
      cibuildwheel::generate_recipe(operand, is_folder ? operand : ".", host_environment());
  for (const std::string& note : draft.notes) {
    if (!quiet) print_error(fmt::format("note: {}: {}\n", draft.name, note));
  }
  return {is_folder ? own_recipe : fs::path(operand.filename().string() + ".yaml"), draft.text};
}

}  // namespace ww::run
