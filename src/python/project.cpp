#include "python/project.h"

#include "query/trees.h"

namespace ww::python {
namespace {

engine::Result describe(const std::string& subdir, const engine::StepContext& context) {
  return query::answer(context.store,
                       PythonProject::read(context.input("source"), subdir, context.store).to_entry());
}

}  // namespace

Project plan_project(image::StepFactory& factory, source::LocalSources& locals,
                     const recipe::Source& source) {
  const recipe::Build& build = factory.variant().build;
  Project project{
      .source = source::plan_source(
          factory, locals, "", source,
          source::scripts_of({&build.before, &build.run, &factory.variant().repair.run}, build.options))};
  if (!project.source.resolved) {
    project.pending = project.source.tree;
    return project;
  }
  project.version = source.version.expand(factory.variables(nullptr, project.source.commit));
  const std::string name = join_names({factory.variant().label, "project"}, " ");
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
