#include "plan/project.h"

#include "steps/answer.h"

namespace ww::plan {
namespace {

engine::Result describe(const std::string& subdir, const engine::StepContext& context) {
  return steps::answer(context.store,
                       steps::PythonProject::read(context.input("source"), subdir, context.store).to_entry());
}

}  // namespace

Pin Project::find_out(Builder& builder, const std::string& name, const std::string& also,
                      const Builder::MakeQuery& make_query) const {
  if (identity.empty()) return builder.ask(name, make_query);
  return builder.pin(name, {join_names({"source " + identity, also}, ", ")}, make_query);
}

Project plan_project(Site& site, const recipe::Source& source) {
  const recipe::Build& build = site.variant().build;
  Project project{.source = plan_any_source(
                      site, "", source,
                      scripts_of({&build.before, &build.run, &site.variant().repair.run}, build.options))};
  if (!project.source.resolved) {
    project.pending = project.source.tree;
    return project;
  }
  project.identity = identity_of(source, project.source);
  project.version = source.version.expand(site.variables(nullptr, project.source.facts));
  const std::string name = join_names({site.variant().label, "project"}, " ");
  const Pin pin = project.find_out(site.builder(), name, "", [&] {
    return engine::Step{.info = site.builder().info("", "read " + name, "read " + name),
                        .operation = engine::make_operation("describe project/1", {{"subdir", source.subdir}},
                                                            std::bind_front(describe, source.subdir)),
                        .inputs = {{"source", project.source.tree}},
                        .only_looks = true};
  });
  if (pin.entry == nullptr) {
    project.pending = pin.query;
  } else {
    project.description = steps::PythonProject::from_entry(*pin.entry);
  }
  return project;
}

}  // namespace ww::plan
