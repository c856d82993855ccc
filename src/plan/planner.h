// Recipes x matrix x images x Pythons x lock, turned into one graph.
#pragma once

#include <list>
#include "plan/plan.h"
#include "recipe/recipe.h"
#include "source/snapshot.h"
#include "steps/deliver.h"
#include "steps/services.h"

namespace ww::plan {

// They outlast the plans that name them, since a snapshot is taken once in a run.
class LocalSources {
 public:
  // `label` is the source's in the recipe: "source", "libyaml source".
  source::LocalSource& find(const std::string& recipe, const std::string& label,
                            const source::Selection& selection);

  // Of the recipe's own source, if that is a folder in a git checkout and its snapshot has been taken.
  source::CheckoutState state_of(const recipe::Recipe& recipe) const;

 private:
  std::map<std::pair<std::string, std::string>, source::LocalSource*> by_label_;
  std::map<std::string, std::list<source::LocalSource>> by_recipe_;
};

struct PlanOptions {
  std::vector<std::string> pythons;  // when not empty, only these are planned
  std::vector<fs::path> left_out;    // of local sources: what wheelworks itself reads or writes
  // Without one nothing is delivered or published.
  steps::Destination* destination = nullptr;
  LocalSources* local_sources = nullptr;  // required
  std::int64_t run_time = 0;
};

// `answers` is by recipe name. The plan refers to the recipes, the services and the destination.
// Throws Fault::input for what loading a recipe could not check, such as a Python that its image lacks.
Plan make_plan(const std::vector<recipe::Recipe>& recipes, const std::map<std::string, Answers>& answers,
               const PlanOptions& options, const steps::Services& services);

}  // namespace ww::plan
