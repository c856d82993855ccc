#include "steps/plan/siblings.h"

#include "formats/packaging/requirement.h"
#include "steps/plan/builder_plan.h"

namespace ww::plan {

void Siblings::add(const std::string& recipe, const std::string& project, BuilderPlan& builder) {
  providers_[packaging::normalize_project_name(project)].emplace(recipe, &builder);
}

void Siblings::add_nightly(const std::string& project, const std::string& version) {
  std::string& known =
      nightlies_.try_emplace(packaging::normalize_project_name(project), version).first->second;
  if (known != version) known.clear();
}

void Siblings::await_undecided(const std::string& asker) {
  for (const auto& [recipe, query] : undecided_) {
    if (recipe == asker || !awaits_) continue;
    plan_.awaits_siblings = true;
    throw planner::Unanswered(query);
  }
}

std::set<std::string> Siblings::projects(const std::string& asker) const {
  std::set<std::string> names;
  for (const auto& [project, by_recipe] : providers_) {
    // Two recipes of one project do not serve each other either.
    if (!by_recipe.contains(asker)) names.insert(project);
  }
  return names;
}

std::optional<StepId> Siblings::wheel(const std::string& project, const packaging::Platform& wanted,
                                      const image::Python& python) const {
  // A wheel for another platform or Python may turn out to be pure, or abi3.
  const auto fit = [&](const packaging::Platform& platform, const image::Python& theirs) {
    return std::tuple(platform.architecture == wanted.architecture && platform.libc == wanted.libc,
                      theirs.tag() == python.tag(), platform.minor <= wanted.minor,
                      -static_cast<int>(theirs.minor));
  };
  BuilderPlan* best = nullptr;
  image::Python chosen;
  for (const auto& [recipe, provider] : providers_.at(project)) {
    const packaging::Platform platform = provider->builder().image.platform();
    for (const image::Python& theirs : provider->pythons_built()) {
      if (best != nullptr && fit(platform, theirs) <= fit(best->builder().image.platform(), chosen)) continue;
      best = provider;
      chosen = theirs;
    }
  }
  return best == nullptr ? std::nullopt : std::optional(best->wheel_for(chosen).wheel().portable);
}

void Siblings::while_building(const std::string& what, const std::function<void()>& plan) {
  const auto start = std::ranges::find(under_way_, what);
  if (start != under_way_.end()) {
    throw Error(Fault::input,
                "these builds need each other: " + join({start, under_way_.end()}, " -> ") + " -> " + what,
                "build one of them in a run of its own, against the index; in a collection, write "
                "`published: true` in the override of one");
  }
  under_way_.push_back(what);
  plan();
  under_way_.pop_back();
}

}  // namespace ww::plan
