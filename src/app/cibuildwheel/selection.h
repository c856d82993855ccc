// Which builds a project's settings ask for, and the image of each.
#pragma once

#include "app/cibuildwheel/generated_recipe.h"
#include "app/cibuildwheel/settings.h"

namespace ww::cibuildwheel {

struct Target {
  std::string identifier;  // "cp312-manylinux_x86_64"
  std::string python;      // "3.12"
  std::string image;       // as a recipe names it
  std::string platform;    // "musllinux_aarch64"
  std::string architecture;
  bool takes_packages = true;  // of conda-forge
};

// Notes the builds that it leaves out.
std::vector<Target> select_targets(const ProjectSettings& settings, const std::string& requires_python,
                                   const RecipeRequest& request, Notes& notes);

}  // namespace ww::cibuildwheel
