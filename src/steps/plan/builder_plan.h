// Plans the libraries, the prepared system and the wheels of one builder. Each is planned when it is first
// asked for, since another recipe may need a wheel before its own recipe's turn has come.
#pragma once

#include <list>

#include "steps/builder/builder.h"
#include "steps/plan/make_plan.h"
#include "steps/plan/siblings.h"
#include "steps/python/wheels.h"
#include "steps/requirements/install_target.h"
#include "steps/system/prepare.h"

namespace ww::plan {

class BuilderPlan;

// The Pythons among which one wheel can be reused: those of one matrix record on one image. Records with
// `shares_wheels` join if they have one system and source, since cibuildwheel's overrides have only split
// them.
class WheelFamily {
 public:
  struct Member {
    BuilderPlan* plan = nullptr;
    image::Python python;
  };

  // Adds `plan` to the one of a recipe's `families` that it belongs to, or to a new one.
  static WheelFamily& join(std::list<WheelFamily>& families, BuilderPlan& plan);

  // Those that are built, in the order in which cibuildwheel would build them.
  std::vector<Member> members() const;

 private:
  bool admits(BuilderPlan& plan) const;

  std::vector<BuilderPlan*> builders_;
};

// What the builders of one matrix record share.
struct VariantContext {
  planner::Planner& planner;
  const script::Services& services;
  const PlanOptions& options;
  const recipe::Variant& variant;
  Siblings& siblings;
  std::set<std::string>& sdists;     // the files_origin() of each sdist that the recipe has so far
  std::list<WheelFamily>& families;  // of the whole recipe
  // For a collection's package: its one architecture, and WheelSupply::build_member().
  std::string architecture;
  std::function<std::optional<StepId>(const requirements::InstallTarget&, const lock::PinnedFile&,
                                      const lock::PinnedResolution&)>
      build_member;
  std::optional<python::Project> project;
  source::PlannedSource committed;  // the recipe's source, if that has a commit

  bool makes_sdist() const { return options.makes_sdist || planner.recipe().makes_sdist; }
};

// The oldest Python comes first, since its abi3 wheel serves the later ones.
inline auto build_order(const image::Python& python) {
  return std::tuple(python.implementation, python.minor, python.free_threaded);
}

class BuilderPlan : public requirements::WheelSupply {
 public:
  // `record` and `architecture` are as in builder::Builder. An image that only a step names is not prepared.
  BuilderPlan(VariantContext& context, std::unique_ptr<image::ImagePlan> image, std::string record,
              std::string architecture, bool is_prepared)
      : context_(context),
        image_(std::move(image)),
        builder_{.planner = context.planner,
                 .services = context.services,
                 .variant = context.variant,
                 .image = *image_,
                 .record = std::move(record),
                 .architecture = std::move(architecture),
                 .only_pythons = context.options.pythons},
        is_prepared_(is_prepared) {}

  // Its steps see the image as it came.
  const builder::Builder& builder() const { return builder_; }
  // The image with the libraries, after `prepare`.
  const system::BuildSystem& system();

  // The rest is for a builder of the record's project. Call join_family() first.
  void join_family() { family_ = &WheelFamily::join(context_.families, *this); }
  const WheelFamily& family() const { return *family_; }
  // Records that agree in this build one release of their project.
  std::string release_origin() const;
  // Those that agree in this build it from the same files too, and have one sdist.
  std::string files_origin() const;

  // The record's Pythons in their build_order(), whatever --python says.
  std::vector<image::Python> pythons() const;
  bool is_due(const image::Python& python) const;
  std::vector<image::Python> pythons_built() const;
  // `python` is one of pythons_built().
  python::WheelPlan& wheel_for(const image::Python& python);
  // What its backend says of that wheel. Throws planner::Unanswered.
  packaging::Metadata metadata_for(const image::Python& python);
  // Returns nothing if no sdist is wanted, if the project is not read yet, or if another record makes it.
  std::optional<StepId> plan_sdist();

  std::optional<StepId> source() const override {
    return context_.project ? std::optional(context_.project->source.resolved_tree()) : std::nullopt;
  }
  StepId build_sdist(const requirements::InstallTarget& target, const std::string& project,
                     StepId archive) override;
  StepId build_direct(const requirements::InstallTarget& target,
                      const requirements::DirectRequirement& requirement,
                      std::optional<StepId> own_source) override;
  std::optional<StepId> build_member(const requirements::InstallTarget& target, const lock::PinnedFile& file,
                                     const lock::PinnedResolution& pinned) override {
    return context_.build_member(target, file, pinned);
  }
  void await_siblings() override { context_.siblings.await_undecided(recipe_name()); }
  std::set<std::string> sibling_projects() const override {
    return context_.siblings.projects(recipe_name());
  }
  std::optional<StepId> sibling_wheel(const requirements::InstallTarget& target,
                                      const std::string& project) override {
    return context_.siblings.wheel(project, image_->platform(), target.python);
  }

 private:
  const std::string& recipe_name() const { return context_.planner.recipe().name; }
  const system::Libraries& libraries();
  python::Project prepared_project();
  python::WheelBuildPlan build_of(const python::Project& project, const image::Python& python);
  StepId build_requirement(const requirements::InstallTarget& target, const std::string& name,
                           const source::PlannedSource& source);

  VariantContext& context_;
  std::unique_ptr<image::ImagePlan> image_;
  const builder::Builder builder_;
  bool is_prepared_;
  WheelFamily* family_ = nullptr;
  std::optional<system::Libraries> libraries_;
  std::optional<system::Prepared> prepared_;
  std::optional<system::BuildSystem> system_;
  std::map<std::string, python::WheelPlan> wheels_;  // by the Python's tag
};

}  // namespace ww::plan
