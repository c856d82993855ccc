#include "steps/plan/builder_plan.h"

#include <fmt/core.h>

#include <algorithm>

#include "exec/planner/trees.h"
#include "steps/requirements/own_wheels.h"
#include "steps/rust/toolchain.h"

namespace ww::plan {
namespace {

// Its output holds that file of the source alone, under its own name.
engine::OperationPtr take_packed_operation(const std::string& path) {
  return engine::make_operation(
      "take packed file", {{"path", path}}, [path](const engine::StepContext& context) {
        const store::Tree source = context.input("source");
        const store::TreeEntry* entry = source.resolve_file(path);
        if (entry == nullptr) {
          throw Error(Fault::step, fmt::format("the requirement $SOURCE/{} does not exist", path),
                      "if git ignores the file, name it in `source.include`");
        }
        store::Tree taken;
        taken.add(fs::path(path).filename(), store::TreeEntry::file(entry->blob));
        return context.result_of(taken, false);
      });
}

}  // namespace

WheelFamily& WheelFamily::join(std::list<WheelFamily>& families, BuilderPlan& plan) {
  const auto found =
      std::ranges::find_if(families, [&](const WheelFamily& each) { return each.admits(plan); });
  WheelFamily& family = found != families.end() ? *found : families.emplace_back();
  family.builders_.push_back(&plan);
  return family;
}

bool WheelFamily::admits(BuilderPlan& plan) const {
  const auto fits = [&](BuilderPlan* other) {
    const packaging::Platform ours = plan.builder().image.platform();
    const packaging::Platform theirs = other->builder().image.platform();
    // Two records that build for one Python are meant to give different wheels.
    const std::vector<image::Python> taken = other->pythons();
    const auto is_taken = [&](const image::Python& python) {
      return contains(taken, python.tag(), &image::Python::tag);
    };
    // cibuildwheel reuses a wheel within one container, and has one for each image and `before-all`.
    return plan.builder().variant.shares_wheels && other->builder().variant.shares_wheels &&
           ours.libc == theirs.libc && ours.architecture == theirs.architecture &&
           image::name_for_cibuildwheel(plan.builder().image.name()) ==
               image::name_for_cibuildwheel(other->builder().image.name()) &&
           plan.builder().variant.prepare.run.text() == other->builder().variant.prepare.run.text() &&
           plan.files_origin() == other->files_origin() && std::ranges::none_of(plan.pythons(), is_taken);
  };
  return std::ranges::all_of(builders_, fits);
}

std::vector<WheelFamily::Member> WheelFamily::members() const {
  std::vector<Member> members;
  for (BuilderPlan* plan : builders_) {
    for (const image::Python& python : plan->pythons_built())
      members.push_back({.plan = plan, .python = python});
  }
  std::ranges::stable_sort(members, {}, [](const Member& member) { return build_order(member.python); });
  return members;
}

std::string BuilderPlan::release_origin() const {
  const python::Project& project = context_.project.value();
  const source::PlannedSource& planned = project.source;
  const auto* path = std::get_if<recipe::PathSource>(&context_.variant.source.value().origin);
  return join({path != nullptr ? (path->path / "").lexically_normal().native() : "",
               planned.archive ? planned.archive->sha256.hex() : "", planned.commit ? planned.commit->id : "",
               planned.subdir, project.version},
              "\n");
}

std::string BuilderPlan::files_origin() const {
  const recipe::Source& source = context_.variant.source.value();
  std::vector<std::string> parts{release_origin(), join(source.include, " "), join(source.exclude, " ")};
  for (const recipe::Patch& patch : source.patches) parts.push_back(patch.path);
  return join(parts, "\n");
}

const system::Libraries& BuilderPlan::libraries() {
  if (!libraries_) libraries_.emplace(builder_, context_.options.local_sources, context_.committed);
  return *libraries_;
}

const system::BuildSystem& BuilderPlan::system() {
  if (system_) return *system_;
  const system::BuildSystem unprepared{builder_.with_root(libraries().linked_root()), libraries(), *this};
  if (!is_prepared_) return system_.emplace(unprepared);
  context_.siblings.while_building(context_.planner.info(builder_.name(), "prepare", "").name, [&] {
    const source::PlannedSource* source = context_.project ? &context_.project->source : nullptr;
    if (const auto prepared = system::plan_prepare(unprepared, source)) prepared_.emplace(*prepared);
  });
  return system_.emplace(
      system::BuildSystem{prepared_ ? prepared_->builder : unprepared.builder, libraries(), *this});
}

std::vector<image::Python> BuilderPlan::pythons() const {
  const python::Project& project = context_.project.value();
  std::vector<image::Python> pythons = builder::listed_pythons(builder_, context_.variant.pythons);
  std::erase_if(pythons, [&](const image::Python& python) {
    return context_.variant.pythons.empty() &&
           (project.pending || !python.is_admitted_by(project.description.requires_python));
  });
  std::ranges::stable_sort(pythons, {}, build_order);
  return pythons;
}

bool BuilderPlan::is_due(const image::Python& python) const {
  const python::Project& project = context_.project.value();
  return project.pending ||
         context_.variant.build.options.when.holds(builder_.variables(&python, project.source.commit));
}

std::vector<image::Python> BuilderPlan::pythons_built() const {
  std::vector<image::Python> built = pythons();
  std::erase_if(built, [&](const image::Python& python) {
    return !builder::is_chosen(builder_, python) || !is_due(python);
  });
  return built;
}

python::WheelBuildPlan BuilderPlan::build_of(const python::Project& project, const image::Python& python) {
  const recipe::Variant& variant = context_.variant;
  const recipe::Variables variables = builder_.variables(&python, project.source.commit);
  return {system(),
          {.project = project,
           .python = python,
           .variables = variables,
           .build = variant.build,
           .repair = variant.repair,
           .test = variant.test_for(variables),
           .date = context_.planner.recipe().date,
           .nightlies = context_.siblings.nightlies(),
           .builds_rust = rust::builds_rust(variant, project.description.build_requirements)}};
}

// The sdist is made from the source as it was, so that nothing that `prepare` built there gets in.
std::optional<StepId> BuilderPlan::plan_sdist() {
  python::Project project = context_.project.value();
  const std::optional<image::Python> python = builder::steady_choice(pythons());
  if (!context_.makes_sdist() || project.pending || !python || !context_.sdists.insert(files_origin()).second)
    return std::nullopt;
  project.source.commits_edits = true;
  const StepId sdist = build_of(project, *python).plan_sdist();
  context_.planner.mark_distribution(sdist);
  return sdist;
}

python::Project BuilderPlan::prepared_project() {
  system();
  python::Project project = context_.project.value();
  if (!prepared_) return project;
  project.unprepared = project.source.tree;
  project.source = prepared_->applied_to(project.source);
  return project;
}

python::WheelPlan& BuilderPlan::wheel_for(const image::Python& python) {
  if (const auto known = wheels_.find(python.tag()); known != wheels_.end()) return known->second;
  python::EarlierWheels earlier;
  for (const WheelFamily::Member& member : family_->members()) {
    if (member.python.tag() == python.tag()) break;
    python::WheelPlan& theirs = member.plan->wheel_for(member.python);
    earlier.steps.push_back(theirs.wheel().portable);
    // Records that share their wheels may have different scripts.
    const bool has_other_script =
        theirs.build().request().build.before.text() != context_.variant.build.before.text();
    if (has_other_script) earlier.built_otherwise[member.python.tag()] = theirs.wheel().built;
    earlier.are_worth_waiting_for =
        earlier.are_worth_waiting_for || python::is_worth_waiting_for(theirs.build().request());
  }
  const python::WheelBuildPlan build = build_of(prepared_project(), python);
  context_.siblings.while_building(build.info("build", "").name,
                                   [&] { wheels_.try_emplace(python.tag(), build, earlier); });
  return wheels_.at(python.tag());
}

packaging::Metadata BuilderPlan::metadata_for(const image::Python& python) {
  python::WheelBuildPlan build = build_of(prepared_project(), python);
  if (context_.variant.build.run.empty()) return build.metadata();
  requirements::OwnWheel wheel{.step = wheel_for(python).wheel().portable};
  requirements::read_wheel({builder_, *this, python}, "wheel", wheel);
  return wheel.metadata;
}

// A requirement is built in its asker's system, as under pip, but with none of the asker's settings. So
// recipes on one system share the result.
StepId BuilderPlan::build_requirement(const requirements::InstallTarget& target, const std::string& name,
                                      const source::PlannedSource& source) {
  recipe::Variant plain = context_.variant.system_only();
  // --allow is the run's, and no setting of a recipe.
  plain.repair.allow = context_.planner.recipe().options.allowed;
  const builder::Builder builder = target.builder.with_variant(context_.planner.keep(std::move(plain)));
  const python::Project project = python::read_project(builder, name, source);
  python::WheelRequest request{.project = project,
                               .python = target.python,
                               .variables = builder.variables(&target.python, source.commit),
                               .builds_rust = rust::builds_rust({}, project.description.build_requirements),
                               .owner = name};
  // The guards on a finished wheel are for wheels that are delivered.
  request.repair.allow = {recipe::guard_names().begin(), recipe::guard_names().end()};
  // What pip would build is accepted, and pip would have had the whole clone.
  request.repair.allow.erase("missing-refs");
  const python::WheelBuildPlan build({builder, libraries(), *this}, request);
  StepId wheel{};
  context_.siblings.while_building(build.info("build", "").name,
                                   [&] { wheel = python::WheelPlan(build).wheel().portable; });
  return wheel;
}

StepId BuilderPlan::build_sdist(const requirements::InstallTarget& target, const std::string& project,
                                StepId archive) {
  const std::string label = join_names({target.name(), project, "sdist"}, " ");
  return build_requirement(target, project, {.tree = source::plan_unpack(context_.planner, label, archive)});
}

StepId BuilderPlan::build_direct(const requirements::InstallTarget& target,
                                 const requirements::DirectRequirement& requirement,
                                 std::optional<StepId> own_source) {
  const std::string& name = requirement.label;
  const engine::StepInfo info = builder_.shared_info("take " + name, "take the source of " + name);
  const auto refuse = [&](const std::string& message, const std::string& hint) {
    return context_.planner.add({.info = info, .operation = planner::failing_operation(message, hint)});
  };
  if (requirement.in_source) {
    const std::string& path = *requirement.in_source;
    const std::optional<StepId> whole = own_source ? own_source : source();
    if (!whole)
      return refuse(fmt::format("$SOURCE/{}: the recipe has no top-level `source`", path),
                    "name it by a path from the recipe");
    if (path.empty()) {
      // The source comes with its history, from which the project may take its version.
      source::PlannedSource top =
          own_source ? source::PlannedSource{.tree = *whole} : context_.project.value().source;
      top.subdir.clear();
      return build_requirement(target, name, top);
    }
    const bool is_packed = requirement.is_wheel || requirement.is_archive;
    const StepId taken = context_.planner.add(
        {.info = info,
         .operation = is_packed ? take_packed_operation(path) : planner::subtree_operation(path),
         .inputs = {{"source", *whole}}});
    if (requirement.is_wheel) return taken;
    return is_packed ? build_sdist(target, name, taken) : build_requirement(target, name, {.tree = taken});
  }
  const auto* local = std::get_if<recipe::PathSource>(&requirement.source.origin);
  if (local != nullptr && !fs::exists(context_.planner.recipe().files->source_at(local->path)))
    return refuse("the requirement " + local->path.native() + " does not exist",
                  "paths are relative to the recipe");
  source::LocalSources& locals = context_.options.local_sources;
  if (requirement.is_wheel) return source::plan_packed(builder_, locals, name, requirement.source);
  return build_requirement(target, name, source::plan_source(builder_, locals, name, requirement.source, ""));
}

}  // namespace ww::plan
