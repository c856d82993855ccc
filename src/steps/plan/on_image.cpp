#include "steps/plan/on_image.h"

#include <fmt/core.h>

#include "exec/planner/trees.h"
#include "steps/rust/rust.h"

namespace ww::plan {
namespace {

// Its output holds that file of the source alone, under its own name.
std::shared_ptr<const engine::Operation> take_packed_operation(const std::string& path) {
  return engine::make_operation(
      "take packed file", {{"path", path}}, [path](const engine::StepContext& context) {
        const store::Tree source = context.input("source");
        const std::optional<std::string> resolved = source.resolve(path);
        const store::TreeEntry* entry = resolved ? source.find(*resolved) : nullptr;
        if (entry == nullptr || !entry->is_file()) {
          throw Error(Fault::step, fmt::format("the requirement $SOURCE/{} does not exist", path),
                      "if git ignores the file, name it in `source.include`");
        }
        store::Tree taken;
        taken.add(fs::path(path).filename(), store::TreeEntry::file(entry->blob));
        return engine::Result{.output = context.store.put_tree(taken), .changed = false};
      });
}

}  // namespace

std::string OnImage::release_origin() const {
  const python::Project& project = context_.project.value();
  const source::PlannedSource& planned = project.source;
  const auto* path = std::get_if<recipe::PathSource>(&context_.variant.source.value().origin);
  return join({path != nullptr ? (path->path / "").lexically_normal().native() : "",
               planned.archive ? planned.archive->sha256.hex() : "", planned.commit ? planned.commit->id : "",
               planned.subdir, project.version},
              "\n");
}

std::string OnImage::files_origin() const {
  const recipe::Source& source = context_.variant.source.value();
  return join({release_origin(), join(source.include, " "), join(source.exclude, " "),
               join({source.patches.begin(), source.patches.end()}, " ")},
              "\n");
}

const system::Libraries& OnImage::libraries() {
  if (libraries_) return *libraries_;
  const system::Libraries& made =
      libraries_.emplace(factory_, context_.options.local_sources, context_.committed);
  if (!is_prepared_) return made;
  context_.siblings.while_building(context_.planner.info(factory_.name(), "prepare", "").name, [&] {
    is_preparing_ = true;
    changes_ = system::plan_prepare(factory_, made, context_.project ? &context_.project->source : nullptr);
    is_preparing_ = false;
  });
  return made;
}

std::vector<image::Python> OnImage::pythons() const {
  const python::Project& project = context_.project.value();
  std::vector<image::Python> pythons = factory_.unfiltered_pythons(context_.variant.pythons);
  std::erase_if(pythons, [&](const image::Python& python) {
    return context_.variant.pythons.empty() &&
           (project.pending || !python.is_admitted_by(project.description.requires_python));
  });
  std::ranges::stable_sort(pythons, {}, build_order);
  return pythons;
}

bool OnImage::is_due(const image::Python& python) const {
  const python::Project& project = context_.project.value();
  return project.pending ||
         context_.variant.build.options.when.holds(factory_.variables(&python, project.source.commit));
}

std::vector<image::Python> OnImage::pythons_built() const {
  std::vector<image::Python> built = pythons();
  std::erase_if(
      built, [&](const image::Python& python) { return !context_.filter.admits(python) || !is_due(python); });
  return built;
}

python::WheelRequest OnImage::request_for(const python::Project& project, const image::Python& python) {
  const recipe::Variant& variant = context_.variant;
  const recipe::Variables variables = factory_.variables(&python, project.source.commit);
  return {.factory = factory_,
          .project = project,
          .libraries = libraries(),
          .python = python,
          .variables = variables,
          .build = variant.build,
          .repair = variant.repair,
          .test = variant.test_for(variables),
          .label = variant.label,
          .date = context_.planner.recipe().date,
          .builds_rust = rust::builds_rust(variant, project.description.build_requirements)};
}

// It is made from the source as it was, so that nothing that `prepare` built there gets in.
std::optional<StepId> OnImage::plan_sdist() {
  python::Project project = context_.project.value();
  const std::optional<image::Python> python = image::steady_choice(pythons());
  if (!context_.makes_sdist() || project.pending || !python || !context_.sdists.insert(files_origin()).second)
    return std::nullopt;
  project.source.commits_edits = true;
  const python::WheelRequest request = request_for(project, *python);
  const StepId sdist = python::WheelBuildPlan(request).plan_sdist();
  context_.planner.mark_product(sdist);
  return sdist;
}

const python::Project& OnImage::prepared_project() {
  if (project_) return *project_;
  libraries();
  python::Project project = context_.project.value();
  if (changes_) {
    project.unprepared = project.source.tree;
    project.source = changes_->applied_to(project.source, factory_);
  }
  return project_.emplace(std::move(project));
}

python::WheelPlan& OnImage::wheel_for(const image::Python& python) {
  // This throws, and shows the cycle.
  if (is_preparing_)
    context_.siblings.while_building(context_.planner.info(factory_.name(), "prepare", "").name, {});
  if (const auto known = wheels_.find(python.tag()); known != wheels_.end()) return known->second;
  python::EarlierWheels earlier;
  for (const WheelFamily::Member& member : family_->members()) {
    if (member.python.tag() == python.tag()) break;
    const python::WheelPlan& theirs = member.on->wheel_for(member.python);
    earlier.steps.push_back(theirs.wheel().portable);
    // Only cibuildwheel's overrides put several records in one family.
    const bool has_other_script =
        theirs.request().build.before.text() != context_.variant.build.before.text();
    if (has_other_script) earlier.built_otherwise[member.python.tag()] = theirs.wheel().built;
    earlier.are_worth_waiting_for =
        earlier.are_worth_waiting_for || python::is_worth_waiting_for(theirs.request());
  }
  const python::WheelRequest request = request_for(prepared_project(), python);
  context_.siblings.while_building(request.info("build", "").name, [&] {
    wheels_.try_emplace(python.tag(), request, earlier, context_.siblings.nightlies());
  });
  return wheels_.at(python.tag());
}

// It has the recipe's system, as under pip, but none of its settings. So recipes on one system share the
// result.
StepId OnImage::build_requirement(const std::string& name, const source::PlannedSource& source,
                                  const image::Python& python) {
  static const recipe::Variant plain = [] {
    recipe::Variant variant{
        .repair = {.allow = {recipe::guard_names().begin(), recipe::guard_names().end()}}};
    // It accepts what pip would build, and pip's build would have had the whole clone.
    variant.repair.allow.erase("missing-refs");
    return variant;
  }();
  const python::Project project = python::read_project(factory_, name, source);
  const python::WheelRequest request{
      .factory = factory_,
      .project = project,
      .libraries = libraries(),
      .python = python,
      .variables = factory_.variables(&python, source.commit),
      .build = plain.build,
      .repair = plain.repair,
      .label = context_.variant.label,
      .builds_rust = rust::builds_rust(plain, project.description.build_requirements),
      .owner = name};
  StepId wheel{};
  context_.siblings.while_building(request.info("build", "").name,
                                   [&] { wheel = python::WheelPlan(request).wheel().portable; });
  return wheel;
}

StepId OnImage::build_sdist(const std::string& project, StepId archive, const image::Python& python) {
  const std::string label = join_names({factory_.target(&python), project, "sdist"}, " ");
  return build_requirement(project, {.tree = source::plan_unpack(context_.planner, label, archive)}, python);
}

StepId OnImage::build_direct(const requirements::DirectRequirement& requirement, const image::Python& python,
                             const std::optional<Source>& own_source) {
  const std::string& name = requirement.label;
  const engine::StepInfo info = factory_.shared_info("take " + name, "take the source of " + name);
  const auto refuse = [&](const std::string& message, const std::string& hint) {
    return context_.planner.add({.info = info, .operation = planner::failing_operation(message, hint)});
  };
  if (requirement.in_source) {
    const std::string& path = *requirement.in_source;
    const std::optional<Source> whole = own_source ? own_source : source();
    if (!whole)
      return refuse(fmt::format("$SOURCE/{}: the recipe has no top-level `source`", path),
                    "name it by a path from the recipe");
    if (whole->is_pending) return whole->tree;
    if (path.empty()) {
      // With its history, from which the project may take its version.
      source::PlannedSource top =
          own_source ? source::PlannedSource{.tree = whole->tree} : context_.project.value().source;
      top.subdir.clear();
      return build_requirement(name, top, python);
    }
    const bool is_packed = requirement.is_wheel || requirement.is_archive;
    const StepId taken = context_.planner.add(
        {.info = info,
         .operation = is_packed ? take_packed_operation(path) : planner::subtree_operation(path),
         .inputs = {{"source", whole->tree}}});
    if (requirement.is_wheel) return taken;
    return is_packed ? build_sdist(name, taken, python) : build_requirement(name, {.tree = taken}, python);
  }
  const auto* local = std::get_if<recipe::PathSource>(&requirement.source.origin);
  if (local != nullptr && !fs::exists(local->path))
    return refuse("the requirement " + local->path.native() + " does not exist",
                  "paths are relative to the recipe");
  source::LocalSources& locals = context_.options.local_sources;
  if (requirement.is_wheel) return source::plan_packed(factory_, locals, name, requirement.source);
  return build_requirement(name, source::plan_source(factory_, locals, name, requirement.source, ""), python);
}

}  // namespace ww::plan
