#include "plan/project.h"

#include "steps/answer.h"

namespace ww::plan {
namespace {

engine::Result describe(const std::string& subdir, const engine::StepContext& context) {
  return steps::answer(context.store,
                       steps::PythonProject::read(context.input("source"), subdir, context.store).to_entry());
}

}  // namespace

Project plan_project(Site& site, const recipe::Source& source) {
  const recipe::Build& build = site.variant().build;
  Project project{.source = plan_any_source(
                      site, "", source,
                      scripts_of({&build.before, &build.run, &site.variant().repair.run}, build.options))};
  if (!project.source.resolved) {
    project.pending = project.source.tree;
    return project;
  }
  project.version = source.version.expand(site.variables(nullptr, project.source.commit));
  const std::string name = join_names({site.variant().label, "project"}, " ");
  const auto found = site.builder().ask(
      {.info = site.builder().info("", "read " + name, "read " + name),
       .operation = engine::make_operation("describe project/1", {{"subdir", source.subdir}},
                                           std::bind_front(describe, source.subdir)),
       .inputs = {{"source", project.source.tree}},
       .is_quick = true});
  if (found.answer) {
    project.description = steps::PythonProject::from_entry(*found.answer);
  } else {
    project.pending = found.query;
  }
  return project;
}

}  // namespace ww::plan
