// Plans a collection: the closure of its requirements for each target, a record for each package that must be
// built, and the test of them all together.
#pragma once

#include <list>

#include "steps/plan/variant_plan.h"
#include "steps/python/joint_test.h"
#include "steps/requirements/closure.h"

namespace ww::plan {

class CollectionPlan {
 public:
  // `own` is the plan of the recipe's own record, which has the images.
  CollectionPlan(VariantPlan& own, release::Candidate& candidate);

  // Hands all that it plans to `own`, whose steps and publishing wait for it.
  void plan();

 private:
  // One package of a closure.
  struct Package {
    std::string name;
    std::string version;
    std::optional<lock::PinnedFile> file;  // of the index
    std::optional<requirements::DirectRequirement> place;
    bool may_be_pure = false;
    std::vector<std::string> published_modules;

    static Package of(const lock::PinnedFile& file, const lock::PinnedResolution& pinned);
    static Package of(const recipe::BuiltPackage& built, const fs::path& folder);
    // Its key in Recipe::members.
    std::string id() const { return join_names({name, file ? version : ""}, " "); }
    bool is_built() const { return file ? !file->file.ends_with(".whl") : !(place && place->is_wheel); }
  };

  // One Python on one platform.
  struct Target {
    BuilderPlan* plan = nullptr;
    image::Python python;
    std::vector<std::string> requirements;  // by name
    std::vector<Package> packages;          // as far as they are known
    lock::PinnedResolution resolution;
    std::optional<StepId> pending;  // the query that the rest of them waits for
    engine::Findings warnings;

    requirements::InstallTarget install_target() const { return {plan->builder(), *plan, python}; }
    std::string name() const { return plan->builder().target(&python); }
  };

  void resolve(Target& target);
  // For a package from another source than the index.
  void check_override(const requirements::InstallTarget& target, const Package& package) const;
  void take_resolution(Target& target, const requirements::ClosureRequest& request,
                       const std::vector<Package>& own);
  // Throws planner::Unanswered until the package's backend has said.
  packaging::Metadata metadata_of(const Target& target, const Package& package);

  // The package's records on one platform, for these of its Pythons. Throws planner::Unanswered until its own
  // settings have been read, with a step that fails if they are refused.
  std::vector<VariantPlan*> records_of(const Package& package, const std::vector<const Target*>& targets);
  const recipe::Member& member_of(const Package& package, const Target& target);
  StepId wheel_at_place(const Target& target, const Package& package);

  // Whether a published wheel may stand for the release.
  bool is_accepted(const Package& package) const;
  std::optional<StepId> build_for_backend(const requirements::InstallTarget& asker, const Package& package);

  void mark_built(const Package& package, const python::PlannedWheel& wheel);
  void plan_built_packages();
  engine::Findings unused_overrides() const;
  void plan_target(const Target& target);
  void mark_due(const Target& target, const Package& package, StepId delivery, std::optional<StepId> test);

  VariantPlan& own_;
  const VariantContext& context_;
  planner::Planner& planner_;
  const recipe::Collection& collection_;
  release::Candidate& candidate_;
  PlanOptions options_;  // for its packages
  std::vector<Target> targets_;
  std::set<std::string> sdists_;
  std::set<std::string> backend_names_;
  std::list<std::list<WheelFamily>> families_;
  std::list<VariantPlan> records_;
  std::map<std::string, std::string>
      first_versions_;  // by package: the one whose records have its plain name
  std::map<std::pair<const Target*, std::string>, StepId> backends_;  // by Package::id()
  // By target and package: the step that delivers its wheel, or holds the place of that.
  std::map<std::pair<const Target*, std::string>, StepId> deliveries_;
};

}  // namespace ww::plan
