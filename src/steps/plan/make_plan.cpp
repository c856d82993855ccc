#include "steps/plan/make_plan.h"

#include <fmt/core.h>

#include <list>

#include "core/base/text.h"
#include "steps/plan/collection_plan.h"
#include "steps/plan/variant_plan.h"
#include "steps/release/versions.h"

namespace ww::plan {
namespace {

struct RecipePlan {
  planner::Planner planner;
  release::Candidate candidate;
  std::set<std::string> sdists;
  std::list<WheelFamily> families;
  std::list<VariantPlan> variants;
  std::optional<CollectionPlan> collection;
};

// Whether --python leaves a record nothing to do, so that its image is not needed. Some record always stays,
// since `notify` needs an image.
bool is_passed_over(const recipe::Recipe& recipe, const recipe::Variant& variant,
                    const PlanOptions& options) {
  const auto is_idle = [&](const recipe::Variant& each) {
    return each.steps.empty() && !each.pythons.empty() && chosen_pythons(each, options).empty();
  };
  return is_idle(variant) &&
         (&variant != &recipe.variants.front() || !std::ranges::all_of(recipe.variants, is_idle));
}

void check_architectures(const std::vector<recipe::Recipe>& recipes, const std::vector<std::string>& only) {
  std::set<std::string> offered;
  for (const recipe::Recipe& recipe : recipes) {
    for (const recipe::Variant& variant : recipe.variants) {
      if (variant.architectures.empty()) return;
      for (const recipe::Located& each : variant.architectures) offered.insert(each.text);
    }
  }
  for (const std::string& name : only) {
    if (offered.contains(name)) continue;
    throw Error(Fault::input, fmt::format("--arch {}: no recipe builds for that architecture", name),
                "choose among " + join({offered.begin(), offered.end()}, ", "));
  }
}

void check_pythons(const planner::Plan& plan, const std::vector<std::string>& only) {
  std::set<std::string> offered;
  for (const auto& [recipe, versions] : plan.pythons) offered.insert(versions.begin(), versions.end());
  for (const std::string& version : only) {
    if (offered.contains(version)) continue;
    throw Error(Fault::input, fmt::format("--python {}: no recipe builds for that Python", version),
                offered.empty() ? "nothing here depends on a Python"
                                : "choose among " + join({offered.begin(), offered.end()}, ", "));
  }
}

}  // namespace

planner::Plan make_plan(const std::vector<recipe::Recipe>& recipes,
                        const std::map<std::string, lock::Answers>& answers, const PlanOptions& options,
                        const script::Services& services) {
  planner::Plan plan;
  Diagnostics diagnostics;
  check_architectures(recipes, options.architectures);
  Siblings siblings(plan, options.awaits_siblings);
  std::list<RecipePlan> plans;
  for (const recipe::Recipe& recipe : recipes) {
    plans.push_back({.planner = {plan, services, recipe, answers.at(recipe.name), diagnostics}});
    RecipePlan& each = plans.back();
    plan.pinned.try_emplace(recipe.name);
    plan.pythons.try_emplace(recipe.name);
    for (const recipe::Variant& variant : recipe.variants) {
      if (is_passed_over(recipe, variant, options)) {
        for (const recipe::Located& python : variant.pythons) each.planner.mark_python(python.text);
        each.candidate.withheld_by.insert("--python leaves out some of the recipe's wheels");
        continue;
      }
      each.variants.emplace_back(
          VariantContext{each.planner, services, options, variant, siblings, each.sdists, each.families},
          each.candidate);
    }
    for (const std::string& build : recipe.text.impossible_builds) {
      const std::size_t dash = build.find('-');
      each.planner.mark_due(
          {.recipe = recipe.name, .python = build.substr(0, dash), .platform = build.substr(dash + 1)});
    }
  }
  Releases releases;
  for (RecipePlan& each : plans) {
    for (VariantPlan& variant : each.variants) variant.plan_files(releases);
    if (each.planner.recipe().collection)
      each.collection.emplace(each.variants.front(), each.candidate).plan();
  }
  for (auto& [origin, release] : releases) {
    if (release.steps.size() > 1)
      release.version_check = release::plan_version_check(*release.planner, release.steps);
  }
  for (RecipePlan& each : plans) {
    for (VariantPlan& variant : each.variants) variant.finish(releases);
    const recipe::Recipe& recipe = each.planner.recipe();
    const auto with_image = std::ranges::find_if(each.variants, &VariantPlan::has_image);
    if (with_image == each.variants.end()) continue;
    if (recipe.notify)
      release::plan_notifying(with_image->first_builder(), with_image->first_supply(), options.notification);
    if (options.comparing && !(each.candidate.wheels.empty() && options.comparing->new_wheels.empty()))
      each.candidate.comparison = release::plan_comparison(
          with_image->first_builder(), transformed(each.candidate.wheels, &python::PlannedWheel::portable),
          *options.comparing);
    if (!recipe.publish) continue;
    if (options.skips_tests) each.candidate.withheld_by.insert("--no-test leaves the wheels untested");
    if (options.skips_publishing) {
      each.planner.add(script::skipped_step(each.planner.info("", "publish", "publish")));
      continue;
    }
    release::plan_publishing(
        with_image->first_builder(), with_image->first_supply(), each.candidate,
        [&locals = options.local_sources, &recipe] { return locals.state_of(recipe).recorded_commit(); },
        options.attest);
  }
  diagnostics.throw_if_any();
  check_pythons(plan, options.pythons);
  return plan;
}

}  // namespace ww::plan
