// Makes a recipe for a Python project that has none, following its cibuildwheel settings if it has any.
#pragma once

#include "base/process.h"

namespace ww::cibuildwheel {

struct GeneratedRecipe {
  std::string name;
  std::string text;  // the recipe, with the notes as comments
  // Each setting that is not honoured, or not exactly.
  std::vector<std::string> notes;
};

// A folder with a pyproject.toml or setup.py, or an archive.
bool is_project(const fs::path& path);

// The recipe's paths are relative to `recipe_folder`. `host` is read for CIBW_* and `environment-pass`.
// Throws Fault::input for malformed settings, and when they leave nothing to build.
GeneratedRecipe generate_recipe(const fs::path& project, const fs::path& recipe_folder,
                                const Environment& host);

}  // namespace ww::cibuildwheel
