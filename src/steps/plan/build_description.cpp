#include "steps/plan/build_description.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/base/bytes.h"
#include "core/base/error.h"

// Writes and reads a struct as a JSON object. The binding does not compile unless the list names every
// member.
#define WW_JSON_STRUCT(Type, ...)                       \
  NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Type, __VA_ARGS__) \
  inline void bind_every_member(const Type& value) {    \
    [[maybe_unused]] const auto& [__VA_ARGS__] = value; \
  }

namespace ww::recipe {
WW_JSON_STRUCT(RecipeText, path, text, patches, impossible_builds)
WW_JSON_STRUCT(LoadOptions, set, date, allowed, only_notify, all_platforms, architectures, from_source,
               overrides, constraints)
}  // namespace ww::recipe

namespace ww::plan {
WW_JSON_STRUCT(DescribedRecipe, text, options, lock)
WW_JSON_STRUCT(BuildDescription, step, recipes, pythons, architectures)

namespace {

// JSON takes only UTF-8, and a patch may hold any bytes.
void recode_patches(BuildDescription& description, std::string (*recode)(std::string_view)) {
  for (auto& [name, recipe] : description.recipes) {
    for (auto& [path, patch] : recipe.text.patches) patch = recode(patch);
  }
}

bool builds_nightlies(const recipe::Recipe& recipe) {
  return std::ranges::any_of(recipe.variants, [](const recipe::Variant& each) { return each.build.nightly; });
}

bool builds_for(const recipe::Recipe& recipe, const std::string& architecture) {
  return std::ranges::any_of(recipe.variants, [&](const recipe::Variant& each) {
    return each.architectures.empty() || contains(each.architectures, architecture, &recipe::Located::text);
  });
}

}  // namespace

std::vector<recipe::Recipe> BuildDescription::load_recipes(const fs::path& folder) const {
  std::vector<recipe::Recipe> loaded;
  for (const auto& [name, each] : recipes) {
    recipe::RecipeText text = each.text;
    text.path = folder / text.path;
    loaded.push_back(recipe::parse_recipes({text}, each.options).front());
  }
  return loaded;
}

lock::LockPolicy BuildDescription::lock_policy() const {
  std::map<std::string, lock::Lock> locks;
  for (const auto& [name, each] : recipes) locks[name] = lock::parse_lock(each.lock, "the lock of " + name);
  return {.frozen = true, .given = locks};
}

BuildDescription describe_build(const planner::Plan& plan, StepId wheel,
                                const std::vector<recipe::Recipe>& recipes, const lock::LockFiles& locks,
                                const PlanOptions& options) {
  const engine::StepInfo& info = plan.graph[index_of(wheel)].info;
  const recipe::Recipe& own = *std::ranges::find(recipes, info.recipe, &recipe::Recipe::name);
  std::set<std::string> needed;
  bool is_stamped = false;
  for (const StepId id : engine::closure_of(plan.graph, {wheel})) {
    needed.insert(plan.graph[index_of(id)].info.recipe);
    is_stamped = is_stamped || !plan.graph[index_of(id)].stamped_date.empty();
  }
  BuildDescription description{.step = info.name};
  // make_plan() refuses a Python or an architecture that only the run's other recipes have.
  std::set<std::string> pythons;
  std::set<std::string> architectures;
  for (const recipe::Recipe& recipe : recipes) {
    // A nightly's pins on the run's other nightlies follow its version.
    if (!needed.contains(recipe.name) && !(is_stamped && builds_nightlies(recipe))) continue;
    DescribedRecipe& described = description.recipes[recipe.name] = {
        .text = recipe.text, .options = recipe.options, .lock = lock::format_lock(locks.used(recipe.name))};
    described.text.path = (recipe.folder / recipe.path.filename()).lexically_relative(own.folder);
    for (const std::string& version : options.pythons) {
      if (plan.pythons.at(recipe.name).contains(version)) pythons.insert(version);
    }
    for (const std::string& architecture : options.architectures) {
      if (builds_for(recipe, architecture)) architectures.insert(architecture);
    }
  }
  description.pythons.assign(pythons.begin(), pythons.end());
  description.architectures.assign(architectures.begin(), architectures.end());
  return description;
}

std::string format_description(BuildDescription description) {
  recode_patches(description, to_base64);
  return nlohmann::json(description).dump(2);
}

BuildDescription parse_description(const std::string& text) try {
  auto description = nlohmann::json::parse(text).get<BuildDescription>();
  recode_patches(description, from_base64);
  return description;
} catch (const nlohmann::json::exception& error) {
  throw Error(Fault::input, std::string("this is no description of a build: ") + error.what());
}

}  // namespace ww::plan
