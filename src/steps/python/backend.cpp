#include "steps/python/backend.h"

#include <fmt/core.h>

#include "core/base/text.h"
#include "exec/planner/trees.h"
#include "exec/script/left_libraries.h"
#include "steps/python/build_watch.h"
#include "steps/python/embedded.h"

namespace ww::python {

void call_backend(script::ScriptSpec& spec, const std::string& verb, const PythonProject& project,
                  ConfigSettings config_settings) {
  // These two would build in a temporary folder, and the compiler cache needs one name for all Pythons.
  if ((project.backend == "mesonpy" || project.backend.starts_with("scikit_build_core.build")) &&
      !config_settings.contains("builddir") && !config_settings.contains("build-dir")) {
    config_settings.emplace("build-dir", script::paths::work + "/backend");
  }
  for (const char* name : {"call_backend.py", "parallel_setuptools.py"})
    spec.helper_files[name] = embedded_files().at(name);
  spec.script += fmt::format("\"$PYTHON\" {}/call_backend.py {} {}", script::paths::helpers, verb,
                             shell_quote(project.backend));
  for (const std::string& folder : project.backend_path)
    spec.script += " --backend-path=" + shell_quote(folder);
  for (const auto& [name, value] : config_settings) {
    spec.script += fmt::format(" --setting={}={}", shell_quote(name), shell_quote(value));
  }
  spec.script += '\n';
}

engine::Result BackendQuery::run(const engine::StepContext& context) const {
  engine::Result result = script::ScriptOperation::run(context);
  if (result.failure) return result;
  const store::Tree output = context.store.read_tree(result.output);
  lock::Entry entry;
  const auto take = [&](const std::string& path, const char* name) {
    const store::TreeEntry* lines = output.find_file(path);
    if (lines == nullptr) return false;
    const std::string requirements = lock::join_fact(split_lines(context.store.text_of(lines)));
    if (!requirements.empty()) entry.facts[name] = requirements;
    return true;
  };
  if (output.find("pyproject.toml") != nullptr) {
    entry = PythonProject::read(output, "", context.store).to_entry();
    entry.facts[edited_fact] = "yes";
  } else if (!take("lines", fact)) {
    throw Error(Fault::step, "the script ended before the build backend had answered");
  }
  if (take("ahead/lines", ahead_fact)) entry.facts[asked_ahead_fact] = "yes";
  result.output = planner::answer(context.store, entry).output;
  // The build itself will give them.
  result.warnings.clear();
  return result;
}

engine::Settings WheelBuild::settings() const {
  engine::Settings settings = script::ScriptOperation::settings();
  settings["wheels for"] = python_tag_;
  if (guards_) settings.merge(guards_->settings());
  return settings;
}

std::optional<engine::Failure> WheelBuild::judge(engine::Result& result,
                                                 const engine::StepContext& context) const try {
  if (guards_) {
    guards_->judge(context.input(script::source_input), context.store.read_tree(result.output), context.store,
                   result.warnings);
  }
  return std::nullopt;
} catch (const Error& error) {
  if (error.fault() != Fault::step) throw;
  return engine::Failure::from(error);
}

engine::Result WheelBuild::run(const engine::StepContext& context) const {
  engine::Result result = script::ScriptOperation::run(context);
  if (result.failure) return result;
  const store::Tree all = context.store.read_tree(result.output);
  store::Tree wheels;
  for (const auto& [name, blob] : planner::wheels_in(all)) {
    wheels.add(name, store::TreeEntry::file(blob));
  }
  if (wheels.empty())
    throw Error(Fault::step, "the script left no wheel in $OUT", "copy the .whl file to $OUT itself");
  if (const std::string& name = wheels.entries().begin()->first;
      name.ends_with("-any.whl") && result.warnings.empty() && guards_ && guards_->expects_extensions)
    context.tell(name + " is pure Python, which cibuildwheel refuses");
  if (spec().keeps_libraries) {
    wheels.add(script::library_path_file, *all.find(script::library_path_file));
    wheels.add(script::left_folder, store::TreeEntry::folder());
    wheels.graft(script::left_folder, all.subtree(script::left_folder));
  }
  if (const store::TreeEntry* changed = all.find(changed_by_before_file))
    wheels.add(changed_by_before_file, *changed);
  result.output = context.store.put_tree(wheels);
  return result;
}

}  // namespace ww::python
