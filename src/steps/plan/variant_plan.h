// Plans one matrix record of a recipe on each of its images.
#pragma once

#include "steps/plan/builder_plan.h"
#include "steps/release/release.h"

namespace ww::plan {

// The files that the run's recipes make of one release of a project.
struct ReleaseFiles {
  planner::Planner* planner = nullptr;  // of the first of those recipes
  std::vector<StepId> steps;
  std::optional<StepId> version_check;
};
using Releases = std::map<std::string, ReleaseFiles>;  // by BuilderPlan::release_origin()

// Those of a record's listed Pythons that --python lets it plan.
std::vector<packaging::Interpreter> chosen_pythons(const recipe::Variant& variant,
                                                   const PlanOptions& options);

// It adds the record's wheels and steps to the recipe's candidate.
class VariantPlan {
 public:
  // Finds its images and reads its project, so that other recipes know what it builds.
  VariantPlan(VariantContext context, release::Candidate& candidate);

  // Plans the builds, the tests and the sdist. Every recipe's come before any delivery.
  void plan_files(Releases& releases);
  void finish(const Releases& releases);
  bool has_image() const { return !own_builders_.empty(); }
  requirements::WheelSupply& first_supply() const { return *own_builders_.front(); }
  // The builder for the recipe's `publish` and `notify`. No system is prepared while an image is still
  // unknown.
  const builder::Builder& first_builder() const;

  // These are for collections.
  const VariantContext& context() const { return context_; }
  const std::vector<BuilderPlan*>& builders() const { return own_builders_; }
  // After finish(). Nothing if it builds no wheel for that Python.
  std::optional<StepId> delivery_for(const image::Python& python) const;
  // Before finish(): its steps and its publishing get these too.
  void add_wheels(const std::string& name, StepId step) { tested_[name] = step; }

 private:
  struct Sdist {
    StepId made{};
    StepId checked{};
  };
  std::vector<BuilderPlan*> wheel_builders() const;

  // An empty name leaves the architecture to the image.
  std::vector<std::string> architectures();

  // An image that names its own architecture serves only that one.
  void add_own_images(const std::string& architecture);
  BuilderPlan* builder_on(const recipe::Located& reference, const std::string& architecture, bool is_own);

  // For the wheels that wait for a query.
  void mark_all_due(const std::string& platform, StepId query);
  void refuse_lacking_pythons(const builder::Builder& builder);

  // Returns the steps whose outputs hold what is to be delivered.
  std::vector<StepId> plan_files(BuilderPlan& plan);
  void plan_deliveries(BuilderPlan& plan, std::optional<StepId> version_check);
  StepId gather_wheels();
  void plan_steps();

  // A step with its own image runs once, and on the host's architecture unless the image names another.
  BuilderPlan* image_of(const recipe::Step& step);

  VariantContext context_;
  planner::Planner& planner_;
  const recipe::Variant& variant_;
  release::Candidate& candidate_;
  std::map<std::pair<std::string, std::string>, BuilderPlan> builders_;  // by reference and architecture
  std::vector<BuilderPlan*> own_builders_;  // those of `image`, without the ones that only a step names
  bool lacks_image_ = false;
  std::map<std::string, StepId> tested_;
  std::map<const BuilderPlan*, Sdist> sdists_;
};

}  // namespace ww::plan
