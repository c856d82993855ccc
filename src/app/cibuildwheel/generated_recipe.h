// Makes a recipe for a Python project that has none, following its cibuildwheel settings if it has any.
#pragma once

#include "core/base/process.h"
#include "model/catalog/catalog.h"
#include "model/lock/lock.h"

namespace ww::cibuildwheel {

// The project to make a recipe for, and the options that bear on it.
struct RecipeRequest {
  fs::path project;        // a folder or an sdist
  fs::path recipe_folder;  // which the recipe's paths are relative to
  Environment host;        // for CIBW_* and `environment-pass`
  const catalog::Catalog& catalog;
  fs::path config_file;     // in place of the project's own
  std::string requirement;  // that the sdist was found by, if it is to be the recipe's source
  // For a recipe that is to be kept: it has the whole release too, and what this lock has learned.
  std::optional<lock::Lock> to_keep;
  std::set<std::string> allowed;           // guards
  bool allows_empty = false;               // settings that select no build
  std::vector<std::string> architectures;  // in place of its `archs`
  std::vector<std::string> pythons;        // that are built even if a workflow's release lacks them
  bool all_platforms = false;
};

struct GeneratedRecipe {
  std::string name;
  std::string text;  // the recipe, with the notes as comments
  // Each setting that is not honoured, or not exactly.
  std::vector<std::string> notes;
  std::set<std::string> warnings;              // those of them that no option may hide
  std::vector<std::string> impossible_builds;  // as in recipe::RecipeText
};

// A folder with a pyproject.toml or setup.py, or an archive.
bool is_project(const fs::path& path);

// Throws Fault::input for malformed settings, and when they leave nothing to build.
GeneratedRecipe generate_recipe(RecipeRequest request);

// What a package of a collection says about its own build.
struct MemberSettings {
  std::vector<std::string> records;  // each is a recipe for one architecture, with no image
  std::set<std::string> warnings;
};

// `builds` are such as "cp312-manylinux_x86_64". Without a project, the records only name those.
MemberSettings settings_of_member(const RecipeRequest& request, const std::vector<std::string>& builds,
                                  bool runs_tests);

// The recipe of a release whose sdist has not been read yet.
std::string recipe_before_sdist(const std::string& requirement);

}  // namespace ww::cibuildwheel
