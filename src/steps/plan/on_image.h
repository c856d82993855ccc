// One matrix record on one image: its libraries, its prepared system and its wheels. Each is planned when it
// is first asked for, since another recipe may need a wheel before its own recipe's turn has come.
#pragma once

#include "steps/plan/make_plan.h"
#include "steps/plan/siblings.h"
#include "steps/plan/wheel_family.h"
#include "steps/python/wheels.h"
#include "steps/requirements/own_wheels.h"
#include "steps/system/prepare.h"

namespace ww::plan {

// What the images of one matrix record share.
struct VariantContext {
  planner::Planner& planner;
  image::PythonFilter& filter;
  const PlanOptions& options;
  const recipe::Variant& variant;
  Siblings& siblings;
  std::set<std::string>& sdists;     // what those of the whole recipe are made from
  std::list<WheelFamily>& families;  // of the whole recipe
  std::optional<python::Project> project;
  source::PlannedSource committed;  // the recipe's source, if that has a commit

  bool makes_sdist() const { return options.makes_sdist || planner.recipe().makes_sdist; }
};

// The oldest first, whose abi3 wheel serves the later ones.
inline auto build_order(const image::Python& python) {
  return std::tuple(python.is_pypy(), python.minor, python.free_threaded);
}

class OnImage : public requirements::WheelSupply {
 public:
  // `name` and `architecture` are as for image::StepFactory. An image that only a step names is not prepared.
  OnImage(VariantContext& context, std::unique_ptr<image::ImagePlan> image, std::string name,
          std::string architecture, bool is_prepared)
      : context_(context),
        factory_(context.planner, context.filter, context.variant, std::move(image), std::move(name),
                 std::move(architecture), *this),
        is_prepared_(is_prepared) {}

  image::StepFactory& factory() { return factory_; }
  // They come first, and all else then finds the system prepared.
  const system::Libraries& libraries();

  // The rest is for an image that builds the record's project. Call this first.
  void join_family() { family_ = &WheelFamily::join(context_.families, *this); }
  const WheelFamily& family() const { return *family_; }
  // Records that agree in this build one release of their project.
  std::string release_origin() const;
  // Those that agree in this build it from the same files too, and have one sdist.
  std::string files_origin() const;

  // In their build_order(). --python has not been applied.
  std::vector<image::Python> pythons() const;
  bool is_due(const image::Python& python) const;
  std::vector<image::Python> pythons_built() const;
  // For one of pythons_built().
  python::WheelPlan& wheel_for(const image::Python& python);
  // Nothing if none is to be made, or not yet, or another record makes it.
  std::optional<StepId> plan_sdist();

  std::optional<Source> source() const override {
    if (!context_.project) return std::nullopt;
    return Source{.tree = context_.project->source.tree, .is_pending = !context_.project->source.resolved};
  }
  StepId build_sdist(const std::string& project, StepId archive, const image::Python& python) override;
  StepId build_direct(const requirements::DirectRequirement& requirement, const image::Python& python,
                      const std::optional<Source>& own_source) override;
  std::optional<StepId> undecided() override { return context_.siblings.undecided(recipe_name()); }
  std::set<std::string> sibling_projects() const override {
    return context_.siblings.projects(recipe_name());
  }
  std::optional<StepId> sibling_wheel(const std::string& project, const image::Python& python) override {
    return context_.siblings.wheel(project, factory_, python);
  }

 private:
  const std::string& recipe_name() const { return context_.planner.recipe().name; }
  const python::Project& prepared_project();
  python::WheelRequest request_for(const python::Project& project, const image::Python& python);
  StepId build_requirement(const std::string& name, const source::PlannedSource& source,
                           const image::Python& python);

  VariantContext& context_;
  image::StepFactory factory_;
  bool is_prepared_;
  bool is_preparing_ = false;
  WheelFamily* family_ = nullptr;
  std::optional<system::Libraries> libraries_;
  std::optional<system::Changes> changes_;
  std::optional<python::Project> project_;
  std::map<std::string, python::WheelPlan> wheels_;  // by the Python's tag
};

}  // namespace ww::plan
