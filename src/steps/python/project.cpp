#include "steps/python/project.h"

#include "core/base/text.h"
#include "exec/planner/trees.h"
#include "formats/packaging/metadata.h"
#include "formats/packaging/toml.h"
#include "steps/rust/toolchain.h"

namespace ww::python {
namespace {

using packaging::Toml;

std::vector<std::string> strings_of(const Toml& list) {
  if (list && (list.kind != Toml::Kind::list || list.texts().size() != list.children.size()))
    packaging::refuse(list.where, list.key + " must be a list of strings");
  std::vector<std::string> strings = list.texts();
  for (std::string& each : strings) each = trim(replace_all(each, "\n", " "));
  return strings;
}

void read_pyproject(const std::string& text, PythonProject& project) try {
  project.pyproject_digest = Digest::of(text).hex();
  const Toml top = packaging::parse_toml(text, "pyproject.toml");
  const Toml& system = top["build-system"];
  if (system["build-backend"]) project.backend = system["build-backend"].text;
  if (system["requires"]) project.build_requirements = strings_of(system["requires"]);
  project.backend_path = strings_of(system["backend-path"]);
  const Toml& table = top["project"];
  if (table["name"]) project.name = table["name"].text;
  if (table["version"]) project.version = table["version"].text;
  if (table["requires-python"]) project.requires_python = table["requires-python"].text;
  if (table && !contains(strings_of(table["dynamic"]), "dependencies"))
    project.dependencies = strings_of(table["dependencies"]);
} catch (const Error& error) {
  throw packaging::as_fault_of_step(error);
}

}  // namespace

PythonProject PythonProject::read(const store::Tree& source, const std::string& subdir,
                                  const store::Store& store) {
  planner::require_subdir(source, subdir);
  PythonProject project{.backend = "setuptools.build_meta:__legacy__",
                        .build_requirements = {"setuptools>=40.8.0"}};
  if (const store::TreeEntry* file = source.resolve_file(subdir + "/PKG-INFO")) {
    const packaging::Metadata metadata = packaging::parse_metadata(store.text_of(file));
    project.name = metadata.name;
    project.version = metadata.version;
    project.requires_python = metadata.requires_python;
  }
  project.rust_channel = rust::toolchain_channel(source, subdir, store);
  for (const std::string name : {"pyproject.toml", "setup.py", "setup.cfg", "Cargo.toml"}) {
    const store::TreeEntry* file = source.resolve_file(subdir + '/' + name);
    if (file == nullptr) continue;
    const std::string text = store.text_of(file);
    project.has_build_files = project.has_build_files || name != "Cargo.toml";
    project.mentions_limited_api = project.mentions_limited_api || python::mentions_limited_api(text);
    if (name == "pyproject.toml") read_pyproject(text, project);
  }
  return project;
}

lock::Entry PythonProject::to_entry() const {
  lock::Entry entry{.facts = {{"name", name},
                              {"version", version},
                              {"requires_python", requires_python},
                              {"pyproject_digest", pyproject_digest},
                              {"backend", backend},
                              {"backend_path", lock::join_fact(backend_path)},
                              {"build_requirements", lock::join_fact(build_requirements)},
                              {"build_files", has_build_files ? "" : "none"},
                              {"rust_channel", rust_channel},
                              {"limited_api", mentions_limited_api ? "mentioned" : ""}}};
  std::erase_if(entry.facts, [](const auto& fact) { return fact.second.empty(); });
  if (dependencies) entry.facts["dependencies"] = lock::join_fact(*dependencies);
  return entry;
}

PythonProject PythonProject::from_entry(const lock::Entry& entry) {
  std::map<std::string, std::string> facts = entry.facts;
  PythonProject project{.name = facts["name"],
                        .version = facts["version"],
                        .requires_python = facts["requires_python"],
                        .pyproject_digest = facts["pyproject_digest"],
                        .backend = facts["backend"],
                        .backend_path = lock::split_fact(entry, "backend_path"),
                        .build_requirements = lock::split_fact(entry, "build_requirements"),
                        .has_build_files = !facts.contains("build_files"),
                        .rust_channel = facts["rust_channel"],
                        .mentions_limited_api = facts.contains("limited_api")};
  if (facts.contains("dependencies")) project.dependencies = lock::split_fact(entry, "dependencies");
  return project;
}

bool mentions_limited_api(std::string_view text) {
  const std::string plain = replace_all(to_lower(text), "-", "_");
  return contains(plain, "limited_api") || contains(plain, "abi3") || contains(plain, "py_api");
}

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
