#include "steps/plan/siblings.h"

#include "formats/packaging/requirement.h"
#include "steps/plan/on_image.h"

namespace ww::plan {

void Siblings::add(const std::string& recipe, const std::string& project, OnImage& builder) {
  providers_.emplace(packaging::normalize_project_name(project), Provider{recipe, &builder});
}

void Siblings::add_nightly(const std::string& project, const std::string& version) {
  std::string& known =
      nightlies_.try_emplace(packaging::normalize_project_name(project), version).first->second;
  if (known != version) known.clear();
}

std::optional<StepId> Siblings::undecided(const std::string& asker) {
  for (const auto& [recipe, query] : undecided_) {
    if (recipe == asker || !awaits_) continue;
    plan_.awaits_siblings = true;
    return query;
  }
  return std::nullopt;
}

std::set<std::string> Siblings::projects(const std::string& asker) const {
  std::set<std::string> names;
  for (const auto& [project, provider] : providers_) names.insert(project);
  // Two recipes of one project do not serve each other either.
  for (const auto& [project, provider] : providers_) {
    if (provider.recipe == asker) names.erase(project);
  }
  return names;
}

std::optional<StepId> Siblings::wheel(const std::string& project, const image::StepFactory& asker,
                                      const image::Python& python) const {
  const packaging::Platform wanted = asker.image().platform();
  // A wheel for another platform or Python may turn out to be pure, or abi3.
  const auto fit = [&](const packaging::Platform& platform, const image::Python& theirs) {
    return std::tuple(platform.architecture == wanted.architecture && platform.libc == wanted.libc,
                      theirs.tag() == python.tag(), platform.minor <= wanted.minor,
                      -static_cast<int>(theirs.minor));
  };
  OnImage* builder = nullptr;
  image::Python chosen;
  const auto [first, last] = providers_.equal_range(project);
  for (const auto& [name, provider] : std::ranges::subrange(first, last)) {
    const packaging::Platform platform = provider.builder->factory().image().platform();
    for (const image::Python& theirs : provider.builder->pythons_built()) {
      if (builder != nullptr && fit(platform, theirs) <= fit(builder->factory().image().platform(), chosen))
        continue;
      builder = provider.builder;
      chosen = theirs;
    }
  }
  return builder == nullptr ? std::nullopt : std::optional(builder->wheel_for(chosen).wheel().portable);
}

void Siblings::while_building(const std::string& what, const std::function<void()>& plan) {
  const auto start = std::ranges::find(under_way_, what);
  if (start != under_way_.end()) {
    throw Error(Fault::input,
                "these builds need each other: " + join({start, under_way_.end()}, " -> ") + " -> " + what,
                "break the cycle, or build one of them in a run of its own, against the index");
  }
  under_way_.push_back(what);
  plan();
  under_way_.pop_back();
}

}  // namespace ww::plan
