#include "app/run/recipes.h"

#include <fmt/core.h>

#include "app/cibuildwheel/generated_recipe.h"
#include "app/run/members.h"
#include "app/run/rebuild.h"
#include "app/run/replay.h"
#include "core/base/error.h"
#include "core/base/host.h"
#include "core/base/log.h"
#include "formats/packaging/requirement.h"

namespace ww::run {
namespace {

recipe::RecipeText generate(const Request& request, const fs::path& project, const fs::path& path,
                            const std::string& requirement) {
  const cibuildwheel::GeneratedRecipe draft =
      cibuildwheel::generate_recipe({.project = project,
                                     .recipe_folder = fs::is_directory(project) ? project : ".",
                                     .host = host_environment(),
                                     .catalog = *request.catalog,
                                     .config_file = request.config_file,
                                     .requirement = requirement,
                                     .allowed = request.load.allowed,
                                     .allows_empty = request.allows_empty,
                                     .architectures = request.architectures,
                                     .pythons = request.pythons,
                                     .all_platforms = request.locks.all_platforms});
  // The warnings come with the recap.
  for (const std::string& note : draft.notes) {
    if (!request.quiet && !draft.warnings.contains(note))
      print_error(fmt::format("note: {}: {}\n", draft.name, note));
  }
  return {.path = path,
          .text = draft.text,
          .impossible_builds = draft.impossible_builds,
          .warnings = draft.warnings};
}

std::vector<std::string> operands_of(const Request& request) {
  return request.recipes.empty() && request.requirement_files.empty()
             ? std::vector<std::string>{default_recipe_name}
             : request.recipes;
}

recipe::RecipeText read_own(const Request& request, const fs::path& path) {
  if (!request.config_file.empty()) {
    throw Error(Fault::input,
                fmt::format("--config-file is for a project with no recipe, and {} is one", path.native()),
                "leave it out; `wheelworks init --print --config-file FILE` shows what to add to the recipe");
  }
  return recipe::read_recipe(path);
}

recipe::RecipeText recipe_for(const Request& request, const fs::path& operand) {
  if (const std::optional<std::string> requirement = release_named_by(operand))
    return {path_of_release(*requirement), cibuildwheel::recipe_before_sdist(*requirement)};
  std::error_code unreachable;
  const bool is_folder = fs::is_directory(operand, unreachable);
  const fs::path own_recipe = (operand / default_recipe_name).lexically_normal();
  if (is_folder && fs::exists(fs::symlink_status(own_recipe, unreachable)))
    return read_own(request, own_recipe);
  if (operand == default_recipe_name && !fs::exists(fs::symlink_status(operand, unreachable))) {
    if (!request.config_file.empty() || request.locks.all_platforms) return recipe_for(request, ".");
    throw Error(Fault::input, fmt::format("there is no {} in this folder", default_recipe_name),
                cibuildwheel::is_project(".")
                    ? "give `.` to use the project's own settings, or write a recipe with `wheelworks init`"
                    : "name a recipe, a Python project's folder or an sdist");
  }
  const bool is_yaml = !is_folder && (operand.extension() == ".yaml" || operand.extension() == ".yml");
  if (is_yaml || !cibuildwheel::is_project(operand)) {
    if (!is_folder) return read_own(request, operand);
    throw Error(Fault::input,
                fmt::format("{} holds no {}, pyproject.toml or setup.py",
                            fs::weakly_canonical(operand).string(), default_recipe_name),
                "name a recipe, a Python project's folder or an sdist");
  }
  return generate(request, operand, recipe_path_for(operand), "");
}

// Otherwise --all-platforms would deliver the host's wheels as if they were the release.
void require_platforms(const recipe::Recipe& recipe) {
  const auto names_none = [&](const recipe::Variant& each) {
    return (each.source || recipe.collection) && each.architectures.empty();
  };
  if (!std::ranges::all_of(recipe.variants, names_none)) return;
  throw Error(Fault::input,
              fmt::format("--all-platforms: {} does not say which platforms it has", recipe.path.native()),
              "add `arch` or `all_platforms` to it; `wheelworks init --print` shows those of the project");
}

}  // namespace

std::vector<recipe::Recipe> load_recipes(const Request& request) {
  if (request.rebuild) return request.rebuild->build.load_recipes(request.rebuild->places);
  std::vector<recipe::RecipeText> texts;
  for (const std::string& operand : operands_of(request)) texts.push_back(recipe_for(request, operand));
  if (!request.requirement_files.empty()) texts.push_back(recipe_of_requirements(request));
  std::vector<recipe::Recipe> recipes = recipe::parse_recipes(texts, request.load);
  const recipe::LoadOptions& load = request.load;
  if ((!load.from_source.empty() || !load.overrides.empty() || !load.constraints.empty()) &&
      std::ranges::none_of(recipes, [](const recipe::Recipe& each) { return each.collection.has_value(); })) {
    throw Error(Fault::input, "--from-source, --overrides and -c are for a collection, and there is none",
                "give -r with a requirements file, or a recipe with the key `collection`");
  }
  for (std::size_t index = 0; index < recipes.size() && load.all_platforms; ++index) {
    if (recipes[index].collection || !release_named_by(operands_of(request)[index]))
      require_platforms(recipes[index]);
  }
  if (request.replay) rewind_recipes(recipes, request);
  return recipes;
}

std::vector<recipe::Recipe> load_recipes_to_notify(Request request) {
  request.quiet = request.load.only_notify = true;
  std::vector<recipe::Recipe> recipes;
  for (const std::string& operand : operands_of(request)) {
    try {
      recipes.push_back(recipe::parse_recipes({recipe_for(request, operand)}, request.load).front());
    } catch (const Error& error) {
      // The run reports this fault, or an earlier one.
      log_debug(error.message());
    }
  }
  return recipes;
}

std::set<std::string> warnings_about(const recipe::Recipe& recipe) {
  std::set<std::string> warnings = recipe.text.warnings;
  for (const auto& [id, member] : recipe.members)
    warnings.insert(member.warnings.begin(), member.warnings.end());
  return warnings;
}

void emit_warnings_about(const recipe::Recipe& recipe, engine::EventBus& events) {
  for (const std::string& text : warnings_about(recipe))
    events.emit(engine::Notice::warning(recipe.name, {.kind = "setting", .subject = text, .text = text}));
}

std::vector<engine::RecipeInfo> infos_of(const std::vector<recipe::Recipe>& recipes) {
  return transformed(recipes, [](const recipe::Recipe& recipe) {
    return engine::RecipeInfo{recipe.name, fs::absolute(recipe.path).lexically_normal(), recipe.digest};
  });
}

std::optional<std::string> release_named_by(const std::string& operand) {
  constexpr std::string_view scheme = "pypi:";
  std::error_code absent;
  if (!operand.starts_with(scheme) || fs::exists(operand, absent)) return std::nullopt;
  std::string requirement = operand.substr(scheme.size());
  if (packaging::Requirement(requirement).project.empty())
    throw Error(Fault::input, fmt::format("'{}' names no package", operand),
                "write pypi:lxml, or 'pypi:lxml==6.0.2'");
  return requirement;
}

fs::path path_of_release(const std::string& requirement) {
  return packaging::Requirement(requirement).project + ".yaml";
}

recipe::Recipe recipe_of_release(const Request& request, const std::string& requirement,
                                 const fs::path& sdist) {
  const recipe::RecipeText text = generate(request, sdist, path_of_release(requirement), requirement);
  // The generated recipe has no variables, so --set is for the run's other recipes.
  recipe::LoadOptions options = request.load;
  std::erase_if(options.set, [](const auto& variable) { return variable.first != "date"; });
  return recipe::parse_recipes({text}, options).front();
}

fs::path recipe_path_for(const fs::path& project) {
  return fs::is_directory(project) ? (project / default_recipe_name).lexically_normal()
                                   : fs::path(project.filename().string() + ".yaml");
}

bool leaves_builds_out(const Request& request, const std::vector<recipe::Recipe>& recipes) {
  const auto is_set = [](const char* variable) { return host_variable(variable).has_value(); };
  const bool is_chosen_by_variables =
      std::ranges::any_of(recipes, &recipe::Recipe::may_be_narrowed_by_host) &&
      std::ranges::any_of(std::array{"CIBW_BUILD", "CIBW_SKIP", "CIBW_ARCHS", "CIBW_ARCHS_LINUX"}, is_set);
  return !request.pythons.empty() || !request.architectures.empty() || is_chosen_by_variables;
}

}  // namespace ww::run
