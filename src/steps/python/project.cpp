#include "steps/python/project.h"

#include "exec/planner/trees.h"

namespace ww::python {
namespace {

engine::Result describe(const std::string& subdir, const engine::StepContext& context) {
  return planner::answer(context.store,
                         PythonProject::read(context.input("source"), subdir, context.store).to_entry());
}

}  // namespace

Project plan_project(image::StepFactory& factory, source::LocalSources& locals,
                     const recipe::Source& source) {
  const recipe::Build& build = factory.variant().build;
  const std::string scripts =
      source::scripts_of({&build.before, &build.run, &factory.variant().repair.run}, build.options);
  Project project = read_project(factory, "", source::plan_source(factory, locals, "", source, scripts));
  if (project.source.resolved)
    project.version = source.version.expand(factory.variables(nullptr, project.source.commit));
  return project;
}

Project read_project(image::StepFactory& factory, const std::string& owner,
                     const source::PlannedSource& source) {
  Project project{.source = source};
  if (!source.resolved) {
    project.pending = source.tree;
    return project;
  }
  const std::string name = join_names({factory.variant().label, owner, "project"}, " ");
  const auto found = factory.planner().ask(
      {.info = factory.planner().info("", "read " + name, "read " + name),
       .operation = engine::make_operation("describe project", {{"subdir", source.subdir}},
                                           std::bind_front(describe, source.subdir)),
       .inputs = {{"source", project.source.tree}},
       .is_quick = true});
  if (found.answer) {
    project.description = PythonProject::from_entry(*found.answer);
  } else {
    project.pending = found.query;
  }
  return project;
}

}  // namespace ww::python
