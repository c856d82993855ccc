#include "plan/make_plan.h"

#include <fmt/core.h>

#include <list>

#include "base/text.h"
#include "plan/user_steps.h"
#include "prepare/prepare.h"
#include "query/trees.h"
#include "release/release.h"
#include "rust/rust.h"
#include "wheel/repair.h"

namespace ww::plan {
namespace {

// One matrix record. It adds its wheels and steps to the recipe's candidate.
class VariantPlan {
 public:
  VariantPlan(query::Planner& planner, image::PythonFilter& filter, const PlanOptions& options,
              const recipe::Variant& variant, release::Candidate& candidate)
      : planner_(planner), filter_(filter), options_(options), variant_(variant), candidate_(candidate) {
    const std::optional<recipe::Located>& tag = variant.repair.tag;
    if (tag && !wheel::is_known_policy(tag->text))
      planner.diagnostics().add(tag->where, fmt::format("'{}' is not a known platform tag", tag->text),
                                "write one such as manylinux_2_28");
    for (const recipe::Located& image : variant.images) {
      if (OnImage* found = on_image(image)) own_images_.push_back(found);
    }
    for (const recipe::Step& step : variant.steps) {
      if (step.image) on_image(*step.image);
    }
    if (!own_images_.empty() && !lacks_image_) {
      if (variant.source) plan_all_wheels(*variant.source);
      plan_steps();
    }
    candidate.tested.insert(tested_.begin(), tested_.end());
    for (const OnImage* each : own_images_) candidate.images.insert(each->factory.image().name());
  }

  // Null if no image could be found.
  image::StepFactory* first_factory() const {
    return own_images_.empty() ? nullptr : &own_images_.front()->factory;
  }

 private:
  struct OnImage {
    image::StepFactory factory;
    std::optional<library::Libraries> libraries;
    std::optional<source::PlannedSource> source;  // as `prepare` left it
  };

  OnImage* on_image(const recipe::Located& reference) {
    if (const auto known = images_.find(reference.text); known != images_.end()) return &known->second;
    std::unique_ptr<image::ImagePlan> image = image::plan_image(
        planner_, reference.text, planner_.recipe().folder, reference.where, planner_.diagnostics());
    if (!image) return nullptr;
    if (const std::optional<StepId> query = image->unresolved()) {
      // It blocks what needs all wheels, and a filter cannot be judged before its Pythons are known.
      tested_[join_names({variant_.label, "image", image->name()}, " ")] = *query;
      filter_.offered.insert(filter_.only.begin(), filter_.only.end());
      lacks_image_ = true;
      return nullptr;
    }
    const std::string name = join_names({variant_.label, variant_.images.size() > 1 ? image->name() : ""});
    return &images_
                .emplace(reference.text,
                         OnImage{.factory = {planner_, filter_, variant_, std::move(image), name}})
                .first->second;
  }

  // The libraries come first, and all else on one of the recipe's own images then finds it prepared.
  const library::Libraries& libraries_of(OnImage& on, const source::PlannedSource* source = nullptr) const {
    if (on.libraries) return *on.libraries;
    on.libraries.emplace(on.factory, options_.local_sources, committed_);
    if (std::ranges::count(own_images_, &on) > 0)
      on.source = prepare::plan_prepare(on.factory, *on.libraries, source);
    return *on.libraries;
  }

  // The oldest first, whose abi3 wheel serves the later ones.
  std::vector<image::Python> pythons_of(const image::StepFactory& factory,
                                        const python::Project& project) const {
    std::vector<image::Python> pythons = factory.unfiltered_pythons(variant_.pythons);
    std::erase_if(pythons, [&](const image::Python& python) {
      return variant_.pythons.empty() &&
             (project.pending || !python.is_admitted_by(project.description.requires_python));
    });
    std::ranges::stable_sort(pythons, {}, [](const image::Python& python) {
      return std::pair(python.free_threaded, python.minor);
    });
    return pythons;
  }

  void plan_wheels(OnImage& on, python::Project project) {
    image::StepFactory& factory = on.factory;
    const library::Libraries& libraries = libraries_of(on, &project.source);
    project.source = on.source.value_or(project.source);
    if (project.pending) tested_[join_names({factory.name(), "source"}, " ")] = *project.pending;
    std::vector<python::PlannedWheel> wheels;
    bool may_share = false;
    for (const image::Python& python : pythons_of(factory, project)) {
      const recipe::Variables variables = factory.variables(&python, project.source.commit);
      const python::WheelRequest request{
          .factory = factory,
          .project = project,
          .libraries = libraries,
          .python = python,
          .variables = variables,
          .build = variant_.build,
          .repair = variant_.repair,
          .test = variant_.test_for(variables),
          .label = variant_.label,
          .date = planner_.recipe().date,
          .builds_rust = rust::builds_rust(variant_, project.description.build_requirements)};
      const bool is_due = project.pending || variant_.build.options.when.holds(variables);
      if (!filter_.admits(python)) {
        candidate_.lacks_pythons = candidate_.lacks_pythons || is_due;
      } else if (!is_due) {
        planner_.add(script::skipped_step(request.info("build", "build wheel")));
      } else {
        wheels.push_back(
            python::plan_wheel(request, may_share ? std::optional(wheels.back().built) : std::nullopt));
        may_share = python::may_serve_other_pythons(request);
      }
    }
    tested_.merge(release::plan_delivery(factory, wheels, may_share, options_.destination));
    candidate_.wheels.insert(candidate_.wheels.end(), wheels.begin(), wheels.end());
  }

  void plan_all_wheels(const recipe::Source& source) {
    const python::Project project = python::plan_project(*first_factory(), options_.local_sources, source);
    if (std::holds_alternative<recipe::GitSource>(source.origin)) committed_ = project.source;
    for (OnImage* each : own_images_) plan_wheels(*each, project);
  }

  StepId gather_wheels() {
    return planner_.add({.info = planner_.info("", join_names({variant_.label, "wheels"}),
                                               join_names({"gather", variant_.label, "wheels"}, " ")),
                         .operation = query::merge_operation(query::Clash::is_error),
                         .inputs = tested_,
                         .accepts_skipped = true});
  }

  void plan_steps() {
    UserSteps steps(options_, committed_, [&] { return gather_wheels(); });
    for (OnImage* each : own_images_) libraries_of(*each);
    for (const recipe::Step& step : variant_.steps) {
      for (OnImage* each : step.image ? std::vector{on_image(*step.image)} : own_images_) {
        if (each != nullptr) steps.add(step, each->factory, libraries_of(*each));
      }
    }
    std::ranges::copy(steps.all(), std::back_inserter(candidate_.steps));
  }

  query::Planner& planner_;
  image::PythonFilter& filter_;
  const PlanOptions& options_;
  const recipe::Variant& variant_;
  release::Candidate& candidate_;
  std::map<std::string, OnImage> images_;  // by reference
  std::vector<OnImage*> own_images_;       // those of `image`, without the ones that only a step names
  source::PlannedSource committed_;        // the recipe's source, if that has a commit
  bool lacks_image_ = false;
  std::map<std::string, StepId> tested_;
};

void check_python_filter(const image::PythonFilter& filter) {
  const std::set<std::string>& offered = filter.offered;
  for (const std::string& version : filter.only) {
    if (offered.contains(version)) continue;
    throw Error(Fault::input, fmt::format("--python {}: no recipe builds for that Python", version),
                offered.empty() ? "nothing here depends on a Python"
                                : "choose among " + join({offered.begin(), offered.end()}, ", "));
  }
}

}  // namespace

query::Plan make_plan(const std::vector<recipe::Recipe>& recipes,
                      const std::map<std::string, lock::Answers>& answers, const PlanOptions& options,
                      const query::Services& services) {
  query::Plan plan;
  Diagnostics diagnostics;
  image::PythonFilter filter{.only = options.pythons};
  for (const recipe::Recipe& recipe : recipes) {
    query::Planner planner(plan, services, recipe, answers.at(recipe.name), diagnostics);
    plan.pinned.try_emplace(recipe.name);
    release::Candidate candidate;
    std::list<VariantPlan> variants;
    for (const recipe::Variant& variant : recipe.variants)
      variants.emplace_back(planner, filter, options, variant, candidate);
    if (!recipe.publish || variants.front().first_factory() == nullptr) continue;
    release::plan_publishing(
        *variants.front().first_factory(), candidate, options.run_time,
        [&locals = options.local_sources, &recipe] { return locals.state_of(recipe).recorded_commit(); });
  }
  diagnostics.throw_if_any();
  check_python_filter(filter);
  return plan;
}

}  // namespace ww::plan
