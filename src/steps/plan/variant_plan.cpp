#include "steps/plan/variant_plan.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include "core/base/host.h"
#include "core/base/text.h"
#include "exec/planner/trees.h"
#include "formats/wheel/repair.h"
#include "steps/plan/user_steps.h"
#include "steps/python/sdist.h"

namespace ww::plan {
namespace {

// What can be said of an image's platform before it has been pulled.
std::string platform_by_name(const std::string& reference, const std::string& architecture) {
  std::string level;
  const bool names_level = RE2::PartialMatch(reference, R"((m(?:any|usl)linux(?:_\d+_\d+|\d+)))", &level);
  const auto platform = names_level ? packaging::Platform::parse(level) : std::nullopt;
  return (platform ? platform->level() : base_name(reference)) + '_' +
         (architecture.empty() ? host_architecture() : architecture);
}

}  // namespace

std::vector<packaging::Interpreter> chosen_pythons(const recipe::Variant& variant,
                                                   const PlanOptions& options) {
  std::vector<packaging::Interpreter> chosen;
  for (const recipe::Located& each : variant.pythons) {
    if (options.pythons.empty() || contains(options.pythons, each.text))
      chosen.push_back(packaging::Interpreter::parse(each.text).value());
  }
  return chosen;
}

VariantPlan::VariantPlan(VariantContext context, release::Candidate& candidate)
    : context_(std::move(context)),
      planner_(context_.planner),
      variant_(context_.variant),
      candidate_(candidate) {
  const std::optional<recipe::Located>& tag = variant_.repair.tag;
  if (tag && !wheel::is_known_policy(tag->text))
    planner_.diagnostics().add(tag->where, fmt::format("'{}' is not a known platform tag", tag->text),
                               "write one such as manylinux_2_28");
  for (const std::string& architecture : architectures()) add_own_images(architecture);
  for (const recipe::Step& step : variant_.steps) {
    if (step.image) image_of(step);
  }
  if (own_builders_.empty() || !variant_.source) return;
  const recipe::Source& source = *variant_.source;
  const python::Project& project = context_.project.emplace(
      python::plan_project(own_builders_.front()->builder(), context_.options.local_sources, source));
  if (std::holds_alternative<recipe::GitSource>(source.origin)) context_.committed = project.source;
  for (BuilderPlan* each : own_builders_) each->join_family();
  if (!variant_.package.empty()) return;
  const std::string& recipe = planner_.recipe().name;
  if (project.pending) {
    context_.siblings.add_undecided(recipe, *project.pending);
    return;
  }
  const std::string& name = project.description.name.empty() ? recipe : project.description.name;
  for (BuilderPlan* each : own_builders_) context_.siblings.add(recipe, name, *each);
  if (variant_.build.nightly) context_.siblings.add_nightly(name, project.description.version);
}

void VariantPlan::plan_files(Releases& releases) {
  for (BuilderPlan* each : wheel_builders()) {
    const std::vector<StepId> files = plan_files(*each);
    if (variant_.repair.allow.contains("mixed-versions")) continue;
    ReleaseFiles& release = releases.try_emplace(each->release_origin(), &planner_).first->second;
    append(release.steps, files);
  }
}

void VariantPlan::finish(const Releases& releases) {
  for (BuilderPlan* each : wheel_builders()) {
    const bool is_checked = !variant_.repair.allow.contains("mixed-versions");
    plan_deliveries(*each, is_checked ? releases.at(each->release_origin()).version_check : std::nullopt);
  }
  if (!own_builders_.empty() && !lacks_image_ && (!planner_.recipe().collection || !variant_.steps.empty()))
    plan_steps();
  candidate_.tested.insert(tested_.begin(), tested_.end());
  for (BuilderPlan* each : own_builders_) candidate_.images.insert(each->builder().image.name());
}

const builder::Builder& VariantPlan::first_builder() const {
  BuilderPlan& first = *own_builders_.front();
  return lacks_image_ ? first.builder() : first.system().builder;
}

std::optional<StepId> VariantPlan::delivery_for(const image::Python& python) const {
  const StepId* delivery =
      own_builders_.empty() ? nullptr : find_value(tested_, own_builders_.front()->builder().target(&python));
  return delivery != nullptr ? std::optional(*delivery) : std::nullopt;
}

std::vector<BuilderPlan*> VariantPlan::wheel_builders() const {
  return context_.project ? own_builders_ : std::vector<BuilderPlan*>{};
}

std::vector<std::string> VariantPlan::architectures() {
  if (!variant_.package.empty()) return {context_.architecture};
  const std::vector<std::string>& only = context_.options.architectures;
  if (variant_.architectures.empty()) {
    if (!only.empty() && !contains(only, host_architecture()))
      candidate_.withheld_by.insert("--arch leaves out some of the recipe's wheels");
    return only.empty() ? std::vector<std::string>{""} : only;
  }
  std::vector<std::string> chosen;
  for (const recipe::Located& each : variant_.architectures) {
    if (only.empty() || contains(only, each.text)) chosen.push_back(each.text);
  }
  if (chosen.size() < variant_.architectures.size())
    candidate_.withheld_by.insert("--arch leaves out some of the recipe's wheels");
  return chosen;
}

void VariantPlan::add_own_images(const std::string& architecture) {
  const std::size_t before = own_builders_.size();
  for (const recipe::Located& image : variant_.images) {
    if (BuilderPlan* found = builder_on(image, architecture, true)) own_builders_.push_back(found);
  }
  if (own_builders_.size() > before || lacks_image_ || !planner_.diagnostics().empty()) return;
  planner_.diagnostics().add(variant_.images.front().where, "no image of the recipe is for " + architecture,
                             "name one that leaves the architecture open, such as manylinux_2_28");
}

BuilderPlan* VariantPlan::builder_on(const recipe::Located& reference, const std::string& architecture,
                                     bool is_own) {
  const std::pair key(reference.text, architecture);
  if (const auto known = builders_.find(key); known != builders_.end()) return &known->second;
  std::unique_ptr<image::ImagePlan> image;
  const auto plan_image = [&] {
    image = image::plan_image(planner_, reference, architecture, chosen_pythons(variant_, context_.options));
  };
  if (const std::optional<StepId> query = planner::pending_query(plan_image)) {
    // The query blocks what needs all wheels, and --python cannot be judged before the image's Pythons are
    // known.
    tested_[join_names({variant_.label, "image", reference.text, architecture}, " ")] = *query;
    for (const std::string& version : context_.options.pythons) planner_.mark_python(version);
    if (variant_.source) context_.siblings.add_undecided(planner_.recipe().name, *query);
    if ((variant_.source || planner_.recipe().collection) && is_own)
      mark_all_due(platform_by_name(reference.text, architecture), *query);
    lacks_image_ = true;
    return nullptr;
  }
  if (!image || (!architecture.empty() && image->platform().architecture != architecture)) return nullptr;
  const std::string name = join_names({variant_.label, variant_.images.size() > 1 ? image->name() : ""});
  const bool is_plain = architecture == "x86_64" || contains(name, architecture);
  return &builders_.try_emplace(key, context_, std::move(image), name, is_plain ? "" : architecture, is_own)
              .first->second;
}

void VariantPlan::mark_all_due(const std::string& platform, StepId query) {
  std::vector<std::string> tags =
      transformed(chosen_pythons(variant_, context_.options), &packaging::Interpreter::tag);
  if (variant_.pythons.empty()) tags.emplace_back();
  for (const std::string& tag : tags)
    planner_.mark_due(
        {.recipe = planner_.recipe().name, .python = tag, .platform = platform, .delivery = query});
}

void VariantPlan::refuse_lacking_pythons(const builder::Builder& builder) {
  const std::vector<image::Python> offered = builder.image.pythons();
  for (const packaging::Interpreter& wanted : chosen_pythons(variant_, context_.options)) {
    if (contains(offered, wanted.tag(), &image::Python::tag)) continue;
    const image::Python python{wanted};
    const std::string versions = join(transformed(offered, &image::Python::version), ", ");
    const StepId refusal = planner_.add(
        {.info = builder.info(python, "build", "build wheel"),
         .operation = planner::failing_operation(
             fmt::format("the image {} has no Python {}", builder.image.name(), wanted.version()),
             "it has " + (versions.empty() ? "none" : versions))});
    tested_[builder.target(&python)] = refusal;
    planner_.mark_due({.recipe = planner_.recipe().name,
                       .python = wanted.tag(),
                       .platform = builder.image.platform().tag(),
                       .delivery = refusal});
  }
}

std::vector<StepId> VariantPlan::plan_files(BuilderPlan& plan) {
  const builder::Builder& builder = plan.builder();
  plan.system();
  if (const std::optional<StepId> pending = context_.project.value().pending) {
    tested_[join_names({builder.name(), "source"}, " ")] = *pending;
    if (variant_.pythons.empty()) mark_all_due(builder.image.platform().tag(), *pending);
  }
  refuse_lacking_pythons(builder);
  std::vector<StepId> files;
  for (const image::Python& python : plan.pythons()) {
    if (!builder::is_chosen(builder, python)) {
      if (plan.is_due(python))
        candidate_.withheld_by.insert("--python leaves out some of the recipe's wheels");
    } else if (!plan.is_due(python)) {
      planner_.add(script::skipped_step(builder.info(python, "build", "build wheel")));
    } else {
      python::WheelPlan& planned = plan.wheel_for(python);
      // A collection's joint test installs all of its wheels.
      const bool needs_test = variant_.package.empty() || !planned.build().request().test.run.empty();
      const python::PlannedWheel& wheel =
          needs_test ? planned.add_test(context_.options.skips_tests) : planned.wheel();
      candidate_.wheels.push_back(wheel);
      planner_.mark_distribution(wheel.repaired);
      files.push_back(wheel.portable);
    }
  }
  // The sdist is checked with the first Python of a family, which no other's wheel can serve.
  const std::vector<WheelFamily::Member> family = plan.family().members();
  const std::optional<StepId> sdist =
      !family.empty() && family.front().plan == &plan ? plan.plan_sdist() : std::nullopt;
  if (!sdist) return files;
  // A nightly's sdist is not delivered.
  Sdist& planned = sdists_[&plan] = {.made = *sdist, .checked = *sdist};
  if (variant_.build.nightly) return files;
  planned.checked = python::plan_sdist_check(plan.wheel_for(family.front().python), *sdist);
  candidate_.sdists.push_back(planned.checked);
  files.push_back(*sdist);
  return files;
}

void VariantPlan::plan_deliveries(BuilderPlan& plan, std::optional<StepId> version_check) {
  std::vector<python::PlannedWheel> family;
  for (const WheelFamily::Member& member : plan.family().members())
    family.push_back(member.plan->wheel_for(member.python).wheel());
  release::Destination* destination = context_.options.destination;
  for (const image::Python& python : plan.pythons_built()) {
    python::WheelPlan& planned = plan.wheel_for(python);
    const python::PlannedWheel& wheel = planned.wheel();
    tested_[wheel.target] = release::plan_delivery(planner_, wheel, family, version_check, destination);
    if (!variant_.package.empty()) continue;
    planner_.mark_due({.recipe = planner_.recipe().name,
                       .python = python.tag(),
                       .platform = plan.builder().image.platform().tag(),
                       .delivery = tested_.at(wheel.target),
                       .test = wheel.test,
                       .has_own_tests = !planned.build().request().test.run.empty()});
  }
  if (!sdists_.contains(&plan)) return;
  const Sdist& sdist = sdists_.at(&plan);
  const std::string name = planner_.info_of(sdist.made).name;
  candidate_.tested[name] =
      release::plan_sdist_delivery(planner_, fs::path(name).filename(), sdist.checked,
                                   tested_.at(family.front().target), destination, variant_.build.nightly);
}

StepId VariantPlan::gather_wheels() {
  return planner_.add({.info = planner_.info("", join_names({variant_.label, "wheels"}),
                                             join_names({"gather", variant_.label, "wheels"}, " ")),
                       .operation = planner::merge_operation(planner::Clash::is_error),
                       .inputs = tested_,
                       .accepts_skipped = true});
}

void VariantPlan::plan_steps() {
  UserSteps steps(context_.options, context_.committed, [&] { return gather_wheels(); });
  for (BuilderPlan* each : own_builders_) each->system();
  for (const recipe::Step& step : variant_.steps) {
    for (BuilderPlan* each : step.image ? std::vector{image_of(step)} : own_builders_) {
      if (each != nullptr) steps.add(step, each->system());
    }
  }
  append(candidate_.steps, steps.all());
}

BuilderPlan* VariantPlan::image_of(const recipe::Step& step) {
  const auto own = builders_.find({step.image.value().text, host_architecture()});
  return own != builders_.end() ? &own->second : builder_on(step.image.value(), "", false);
}

}  // namespace ww::plan
