// One wheel's build as plain data, which can be written down and planned again.
//
// It holds what the plan was made from, and not the plan. So the recipe reader and the lock reader do the
// reading, and a new recipe key needs no change here.
#pragma once

#include "model/lock/lock_files.h"
#include "steps/plan/make_plan.h"

namespace ww::plan {

struct DescribedRecipe {
  recipe::RecipeText text;  // its path starts at the folder of the wheel's own recipe
  recipe::LoadOptions options;
  std::string lock;  // the entries that the run used, as the text of a lock file
};

struct BuildDescription {
  std::string step;                                // whose output holds the wheel
  std::map<std::string, DescribedRecipe> recipes;  // by name: the wheel's own, and those that affect it
  std::vector<std::string> pythons;                // as in PlanOptions
  std::vector<std::string> architectures;

  // A local source, a requirement file or an image file is not part of the description. It is looked for in
  // `folder`.
  std::vector<recipe::Recipe> load_recipes(const fs::path& folder) const;
  // Gives the recipes their pins, and lets them have no others.
  lock::LockPolicy lock_policy() const;
};

// `wheel` is a step of `plan`, which was made from the other arguments.
BuildDescription describe_build(const planner::Plan& plan, StepId wheel,
                                const std::vector<recipe::Recipe>& recipes, const lock::LockFiles& locks,
                                const PlanOptions& options);

// The text is JSON. Reading throws Fault::input if that is no description.
std::string format_description(BuildDescription description);
BuildDescription parse_description(const std::string& text);

}  // namespace ww::plan
