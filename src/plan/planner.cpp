#include "plan/planner.h"

#include <fmt/core.h>

#include <list>

#include "base/text.h"
#include "plan/publish_plan.h"
#include "plan/python_packages.h"
#include "plan/user_steps.h"
#include "plan/wheels.h"
#include "steps/publish.h"
#include "steps/trees.h"

namespace ww::plan {
namespace {

StepId gather(Builder& builder, const std::string& label, const std::map<std::string, StepId>& wheels) {
  return builder.add(
      {.info = builder.info("", join_names({label, "wheels"}), join_names({"gather", label, "wheels"}, " ")),
       .operation = steps::merge_operation(steps::Clash::is_error),
       .inputs = wheels,
       .accepts_skipped = true});
}

class VariantPlan {
 public:
  VariantPlan(Scope& scope, const recipe::Variant& variant) : scope_(scope), variant_(variant) {
    const std::optional<recipe::Located>& tag = variant.repair.tag;
    if (tag && !wheel::is_known_policy(tag->text)) {
      scope.diagnostics.add(tag->where, fmt::format("'{}' is not a known platform tag", tag->text),
                            "write one such as manylinux_2_28");
    }
    for (const recipe::Located& image : variant.images) {
      if (Place* place = place_for(image)) own_places_.push_back(place);
    }
    for (const recipe::Step& step : variant.steps) {
      if (step.image) place_for(*step.image);
    }
    if (own_places_.empty() || lacks_image_) return;
    if (variant.source) plan_all_wheels(*variant.source);
    plan_steps();
  }

  const PlannedWheels& wheels() const { return wheels_; }
  const std::vector<StepId>& steps() const { return steps_; }
  // Null if no image could be found.
  Site* first_site() const { return own_places_.empty() ? nullptr : &own_places_.front()->site; }

  std::vector<std::string> image_names() const {
    std::vector<std::string> names;
    names.reserve(own_places_.size());
    for (const Place* place : own_places_) names.push_back(place->site.image().name());
    return names;
  }

 private:
  struct Place {
    Site site;
    std::optional<Libraries> libraries;
  };

  Place* place_for(const recipe::Located& reference) {
    const auto known = places_.find(reference.text);
    if (known != places_.end()) return &known->second;
    std::unique_ptr<ImagePlan> image =
        plan_image(scope_.builder, reference.text, scope_.recipe.folder, reference.where, scope_.diagnostics);
    if (!image) return nullptr;
    if (const std::optional<StepId> query = image->unresolved()) {
      // It blocks what needs all wheels, and a filter cannot be judged before its Pythons are known.
      wheels_.tested[join_names({variant_.label, "image", image->name()}, " ")] = *query;
      scope_.pythons_offered.insert(scope_.options.pythons.begin(), scope_.options.pythons.end());
      lacks_image_ = true;
      return nullptr;
    }
    const std::string name = join_names({variant_.label, variant_.images.size() > 1 ? image->name() : ""});
    return &places_.emplace(reference.text, Place{.site = Site(scope_, variant_, std::move(image), name)})
                .first->second;
  }

  const Libraries& libraries_of(Place& place) const {
    if (!place.libraries) place.libraries.emplace(place.site, committed_);
    return *place.libraries;
  }

  void plan_all_wheels(const recipe::Source& source) {
    const Project project = plan_project(own_places_.front()->site, source);
    if (std::holds_alternative<recipe::GitSource>(source.origin)) committed_ = project.source;
    for (Place* place : own_places_) plan_wheels(place->site, project, libraries_of(*place), wheels_);
  }

  void plan_steps() {
    UserSteps steps(committed_, [&] { return gather(scope_.builder, variant_.label, wheels_.tested); });
    for (Place* place : own_places_) libraries_of(*place);
    for (const recipe::Step& step : variant_.steps) {
      for (Place* place : step.image ? std::vector{place_for(*step.image)} : own_places_) {
        if (place != nullptr) steps.add(step, place->site, libraries_of(*place));
      }
    }
    steps_ = steps.all();
  }

  Scope& scope_;
  const recipe::Variant& variant_;
  std::map<std::string, Place> places_;  // by reference
  std::vector<Place*> own_places_;       // those of `image`, without the ones that only a step names
  PlannedSource committed_;              // the recipe's source, if that has a commit
  bool lacks_image_ = false;
  PlannedWheels wheels_;
  std::vector<StepId> steps_;
};

engine::Step make_publish_script(Site& site, const recipe::Publish& publish, StepId wheels) {
  const PythonInfo python = site.some_python();
  ScriptStep step = site.building_step(site.builder().info("", "upload", "run the publish script"), &python);
  if (!publish.requirements.specs.empty()) {
    step.use_python_env(PackageSet(site, python, request_for("publish", publish.requirements, {})).env());
  }
  step.mount("wheels", wheels, steps::paths::in + "/wheels");
  step.spec.script = publish.run.expand({});
  step.apply(publish.options, {});
  // A lost job is submitted again, and an upload must not happen twice.
  step.step.is_slow = false;
  return step.finish(site.builder().services());
}

void plan_publishing(Scope& scope, const recipe::Publish& publish, const std::list<VariantPlan>& variants) {
  Builder& builder = scope.builder;
  Site* site = variants.front().first_site();
  if (site == nullptr) return;
  if (!publish.options.when.holds({})) {
    builder.add(skipped_step(builder.info("", "publish", "publish")));
    return;
  }
  if (scope.lacks_pythons) {
    const auto decline = [](const engine::StepContext& context) {
      context.emit(engine::Notice{
          .step = context.info.name,
          .text = "nothing is published, because --python leaves out some of the recipe's wheels"});
      return engine::Result{.skipped = true};
    };
    if (scope.options.destination == nullptr) return;
    builder.add({.info = builder.info("", "publish", "publish"),
                 .operation = engine::make_operation("decline/1", {}, decline),
                 .rerun = engine::Rerun::always});
    return;
  }
  PublishRequest request{.dir = publish.dir.value_or(""),
                         .keep = publish.keep,
                         .run_time = scope.options.run_time,
                         .recipe_digest = scope.recipe.digest,
                         .local_commit = [sources = scope.options.local_sources, &recipe = scope.recipe] {
                           return sources->state_of(recipe).recorded_commit();
                         }};
  // A step whose `when` is false must not skip the publishing.
  engine::Step gate{.info = builder.info("", "publishable", "gather wheels to publish"),
                    .rerun = engine::Rerun::always,
                    .accepts_skipped = true};
  std::vector<steps::Required> required;
  std::set<std::string> images;
  for (const VariantPlan& variant : variants) {
    const PlannedWheels& wheels = variant.wheels();
    gate.inputs.insert(wheels.tested.begin(), wheels.tested.end());
    gate.after.insert(gate.after.end(), variant.steps().begin(), variant.steps().end());
    for (const auto* steps : {&wheels.making, &wheels.tests}) {
      for (const StepId step : *steps) {
        const engine::StepInfo& info = builder.info_of(step);
        // No quarantine makes up for a wheel that is missing.
        required.push_back(
            {.step = info.name, .is_quarantined = steps == &wheels.tests && !info.quarantine.empty()});
        gate.watches.push_back(step);
      }
    }
    for (const std::string& name : variant.image_names()) images.insert(name);
  }
  request.quarantined = gate.needs();
  std::erase_if(request.quarantined, [&](StepId step) { return builder.info_of(step).quarantine.empty(); });
  gate.operation = steps::publishable_operation(std::move(required));
  request.wheels = builder.add(std::move(gate));
  request.images.assign(images.begin(), images.end());
  if (!publish.run.empty()) {
    request.make_run_step = [script = make_publish_script(*site, publish, request.wheels)] { return script; };
  }
  request.lock = builder.pinned();
  if (scope.options.destination != nullptr) plan_publish(builder, request);
}

void check_python_filter(const PlanOptions& options, const std::set<std::string>& offered) {
  for (const std::string& version : options.pythons) {
    if (offered.contains(version)) continue;
    throw Error(Fault::input, fmt::format("--python {}: no recipe builds for that Python", version),
                offered.empty() ? "nothing here depends on a Python"
                                : "choose among " + join({offered.begin(), offered.end()}, ", "));
  }
}

}  // namespace

Plan make_plan(const std::vector<recipe::Recipe>& recipes, const std::map<std::string, Answers>& answers,
               const PlanOptions& options, const steps::Services& services) {
  Plan plan;
  Diagnostics diagnostics;
  std::set<std::string> pythons_offered;
  for (const recipe::Recipe& recipe : recipes) {
    Scope scope{.builder = Builder(plan, services, recipe.name, answers.at(recipe.name)),
                .recipe = recipe,
                .options = options,
                .diagnostics = diagnostics,
                .pythons_offered = pythons_offered};
    plan.pinned.try_emplace(recipe.name);
    std::list<VariantPlan> variants;
    for (const recipe::Variant& variant : recipe.variants) variants.emplace_back(scope, variant);
    if (recipe.publish) plan_publishing(scope, *recipe.publish, variants);
  }
  diagnostics.throw_if_any();
  check_python_filter(options, pythons_offered);
  return plan;
}

source::LocalSource& LocalSources::find(const std::string& recipe, const std::string& label,
                                        const source::Selection& selection) {
  std::list<source::LocalSource>& known = by_recipe_[recipe];
  const auto same = std::ranges::find(known, selection, &source::LocalSource::selection);
  return *(by_label_[{recipe, label}] =
               same != known.end() ? &*same : &known.emplace_back(selection, known.size() + 1));
}

source::CheckoutState LocalSources::state_of(const recipe::Recipe& recipe) const {
  const auto found =
      by_label_.find({recipe.name, join_names({recipe.variants.front().label, "source"}, " ")});
  return found == by_label_.end() ? source::CheckoutState{} : found->second->state();
}

}  // namespace ww::plan
