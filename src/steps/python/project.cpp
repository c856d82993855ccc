#include "steps/python/project.h"

#include "exec/planner/trees.h"

namespace ww::python {

Project plan_project(const builder::Builder& builder, source::LocalSources& locals,
                     const recipe::Source& source) {
  const recipe::Build& build = builder.variant.build;
  const std::string scripts =
      source::scripts_of({&build.before, &build.run, &builder.variant.repair.run}, build.options);
  Project project = read_project(builder, "", source::plan_source(builder, locals, "", source, scripts));
  if (project.source.resolved)
    project.version = source.version.expand(builder.variables(nullptr, project.source.commit));
  return project;
}

Project read_project(const builder::Builder& builder, const std::string& owner,
                     const source::PlannedSource& source) {
  Project project{.source = source};
  const std::string name = "read " + join_names({builder.variant.label, owner, "project"}, " ");
  const auto describe = [subdir = source.subdir](const engine::StepContext& context) {
    return planner::answer(context.store,
                           PythonProject::read(context.input("source"), subdir, context.store).to_entry());
  };
  const auto operation = engine::make_operation("describe project", {{"subdir", source.subdir}}, describe);
  project.pending = planner::pending_query([&] {
    project.description =
        PythonProject::from_entry(builder.planner.ask({.info = builder.planner.info("", name, name),
                                                       .operation = operation,
                                                       .inputs = {{"source", source.resolved_tree()}},
                                                       .is_quick = true}));
  });
  return project;
}

}  // namespace ww::python
