// Loads the recipes that a request's operands name. For a project with none, it generates one from the
// project's settings.
#pragma once

#include "app/run/request.h"
#include "core/base/lists.h"
#include "core/engine/event_bus.h"

namespace ww::run {

inline constexpr const char* default_recipe_name = "wheelworks.yaml";

// Throws Fault::input with every fault of every recipe. Unless the request is quiet, standard error gets the
// settings that are not honoured. A release's recipe is only provisional, until recipe_of_release() replaces
// it.
std::vector<recipe::Recipe> load_recipes(const Request& request);
// For when that has failed: those recipes whose name and `notify` can be read, without their other sections.
std::vector<recipe::Recipe> load_recipes_to_notify(Request request);

inline std::vector<std::string> names_of(const std::vector<recipe::Recipe>& recipes) {
  return transformed(recipes, &recipe::Recipe::name);
}
// Those about the settings that it, or a package of its collection, was made from.
std::set<std::string> warnings_about(const recipe::Recipe& recipe);
void emit_warnings_about(const recipe::Recipe& recipe, engine::EventBus& events);
std::vector<engine::RecipeInfo> infos_of(const std::vector<recipe::Recipe>& recipes);

// "lxml>=6" for the operand "pypi:lxml>=6".
std::optional<std::string> release_named_by(const std::string& operand);
// Names no file, but places the release's lock.
fs::path path_of_release(const std::string& requirement);
recipe::Recipe recipe_of_release(const Request& request, const std::string& requirement,
                                 const fs::path& sdist);

// For a project's folder or an sdist, the path of its generated recipe. That names no file, but places the
// lock: in the folder, or for an sdist in the current one.
fs::path recipe_path_for(const fs::path& project);

// Whether options or the host's variables may have left some of the recipes' builds out.
bool leaves_builds_out(const Request& request, const std::vector<recipe::Recipe>& recipes);

}  // namespace ww::run
