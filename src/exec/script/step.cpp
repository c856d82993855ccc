#include "exec/script/step.h"

#include <fmt/core.h>

#include "core/base/host.h"
#include "exec/needs/stand_ins.h"
#include "exec/planner/trees.h"
#include "exec/script/embedded.h"

namespace ww::script {

namespace {

// The files that the lock pinned for requirements which the recipe no longer states in the same way. A
// package that moves from `requires` into a script keeps its version through these.
std::vector<lock::PinnedFile> former_requirements(const planner::Planner& planner,
                                                  const std::string& purpose) {
  std::vector<lock::PinnedFile> files;
  for (const auto& [key, entry] : planner.downloads()->earlier_requirements().entries) {
    const lock::Entry* present = planner.pinned().find(key);
    if (key.purpose != purpose || (present != nullptr && present->asked == entry.asked)) continue;
    for (const lock::PinnedFile& file : entry.files) {
      if (!contains(files, file)) files.push_back(file);
    }
  }
  return files;
}

}  // namespace

ScriptStep::ScriptStep(engine::StepInfo info, const Runtime& runtime, const std::string& architecture)
    : step{.info = std::move(info), .inputs = {{root_input, runtime.root}}},
      spec{.architecture = architecture, .emulated = runtime.emulated, .env = runtime.env} {
  mark_small();
  for (const Layer& layer : runtime.layers) {
    mount(layer.name, layer.step, layer.target);
    spec.mounts.back().writable = layer.writable;
  }
  const Environment fixed{
      {"HOME", paths::home},
      {"IN", paths::in},
      {"OUT", paths::out},
      {"PREFIX", paths::prefix},
      {"TZ", "UTC"},
      {"SOURCE_DATE_EPOCH", std::to_string(store::fixed_time)},
      {"PYTHONHASHSEED", "0"},
      // Keeps Python's output in order with its children's, and in the log if it is killed.
      {"PYTHONUNBUFFERED", "1"},
      {"PIP_DISABLE_PIP_VERSION_CHECK", "1"}};
  for (const auto& [name, value] : fixed) spec.env[name] = value;
}

void ScriptStep::mount(const std::string& input, StepId producer, const std::string& target) {
  step.inputs[input] = producer;
  spec.mounts.push_back({.input = input, .target = target});
}

void ScriptStep::mount_copy(const std::string& input, StepId producer, const std::string& target) {
  mount(input, producer, target);
  spec.mounts.back().writable = true;
}

void ScriptStep::use_python_env(StepId env, bool writable) {
  mount("python packages", env, paths::python_env);
  spec.mounts.back().writable = writable;
  spec.env["VIRTUAL_ENV"] = paths::python_env;
  spec.env["PYTHON"] = paths::python_env + "/bin/python";
  prepend_to("PATH", paths::python_env + "/bin");
}

void ScriptStep::use_outer_env(const std::string& python) {
  spec.helper_files["outer_env.sh"] = embedded_files().at("outer_env.sh");
  spec.helper_files["outer/uv"] = embedded_files().at("outer_uv.sh");
  run_first(fmt::format("source {}/outer_env.sh; enter_outer_env {}", paths::helpers, shell_quote(python)));
}

void ScriptStep::search_prefix() {
  const std::string libraries = fmt::format("{0}/lib:{0}/lib64", paths::prefix);
  prepend_to("PATH", paths::prefix + "/bin");
  prepend_to("CPATH", paths::prefix + "/include");
  prepend_to("LIBRARY_PATH", libraries);
  prepend_to("LD_LIBRARY_PATH", libraries);
  prepend_to("PKG_CONFIG_PATH",
             fmt::format("{0}/lib/pkgconfig:{0}/lib64/pkgconfig:{0}/share/pkgconfig", paths::prefix));
  prepend_to("CMAKE_PREFIX_PATH", paths::prefix);
}

void ScriptStep::search_local_and_prefix() {
  search_prefix();
  // Compilers pass over a system's folder in CPATH, and with these two also over the prefix after -I.
  spec.env.erase("CPATH");
  for (const char* name : {"C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"})
    prepend_to(name, "/usr/local/include:" + paths::prefix + "/include");
  prepend_to("LIBRARY_PATH", "/usr/local/lib64:/usr/local/lib:" + paths::local_libraries);
  prepend_to("LD_LIBRARY_PATH", "/usr/local/lib64:/usr/local/lib");
  prepend_to("PKG_CONFIG_PATH",
             "/usr/local/lib64/pkgconfig:/usr/local/lib/pkgconfig:/usr/local/share/pkgconfig");
  prepend_to("CMAKE_PREFIX_PATH", "/usr/local");
}

void ScriptStep::prepend_to(const std::string& variable, const std::string& folders) {
  spec.env[variable] = join_names({folders, spec.env[variable]}, ":");
}

void ScriptStep::apply(const recipe::StepOptions& options, const recipe::Variables& variables) {
  spec.recipe_env = recipe::expand(options.env, variables);
  spec.rescue = options.rescue.expand(variables);
  spec.always = options.always.expand(variables);
  spec.network = options.network;
  exports_folders_ = options.exports_folders;
  spec.secrets = options.secrets;
  for (const std::string& name : options.caches) {
    if (!contains(spec.caches, name)) spec.caches.push_back(name);
  }
  if (!spec.caches.empty()) spec.env["CACHES"] = paths::caches;
  spec.timeout = options.timeout;
  spec.idle_timeout = options.idle_timeout;

  step.skip = !options.when.holds(variables);
  step.retries = options.retries;
  step.may_run_in_cluster = true;
  step.cpus = options.cpus.value_or(1);
  step.elastic = !options.cpus;
  step.memory = options.memory.value_or(0);
  if (!options.cache) step.rerun = engine::Rerun::always;
  if (options.quarantine && options.quarantine->when.holds(variables))
    step.info.quarantine = options.quarantine->reason;
  if (options.ignore_errors || !step.info.quarantine.empty()) step.on_error = engine::OnError::ignore;
}

// The script itself still has these variables. Only the programs that it calls do not.
void ScriptStep::hide_own_variables() {
  if (exports_folders_) return;
  for (const char* name : {"IN", "OUT", "PREFIX"}) {
    if (!spec.recipe_env.contains(name)) run_first(fmt::format("export -n {}", name));
  }
}

// Only `prepare` and the steps that compile can change a wheel.
void ScriptStep::guard_downloads() {
  const bool shapes_wheel = spec.as_root || !spec.compilers.empty();
  spec.needs_downloads = shapes_wheel && need_context.variant != nullptr &&
                         !need_context.variant->repair.allow.contains("missing-download");
}

void ScriptStep::offer_pins(const planner::Planner& planner) {
  spec.network = planner.network_for(spec.network);
  if (!is_proxied(spec.network)) return;
  spec.pins = downloads::StepPins::of(planner.downloads(), step.info.name);
  spec.pins.may_omit_refs =
      need_context.variant != nullptr && need_context.variant->repair.allow.contains("missing-refs");
  step.inputs[downloads::pip_input] = host_python();
  if (!spec.pins.has_run) {
    spec.pins.preferred = former_requirements(planner, spec.as_root           ? "prepare"
                                                       : need_context.is_test ? "test"
                                                                              : "build");
    // A cluster's node could only replay. Few of the steps that may ask for a package do.
    if (spec.network == recipe::Network::pinned) step.may_run_in_cluster = false;
  }
  // The script may run pip.
  for (InputMount& mount : spec.mounts) mount.writable = mount.writable || mount.target == paths::python_env;
}

void ScriptStep::offer_stand_ins() {
  if (stand_ins.empty()) return;
  const bool states_no_network = spec.network < recipe::Network::pinned;
  need_context.has_stand_ins = true;
  spec.helper_files.insert(stand_ins.begin(), stand_ins.end());
  if (need_context.is_test) {
    spec.helper_files[needs::stand_in_folder + "/is-test"] = "";
    std::erase_if(spec.helper_files,
                  [](const auto& file) { return file.first.starts_with(needs::stand_in_files); });
  } else {
    // After all places where a project may have installed its own.
    const std::string folders = fmt::format("/usr/local/lib64:/usr/local/lib:/usr/lib64:{}/{}",
                                            paths::helpers, needs::stand_in_files);
    for (const char* name : {"LIBRARY_PATH", "CMAKE_LIBRARY_PATH"})
      spec.env[name] = join_names({spec.env[name], folders}, ":");
  }
  // A recipe that gives the step a network means the real rustup.
  if (need_context.variant->has_stand_ins && states_no_network)
    prepend_to("PATH", fmt::format("{}/{}/first", paths::helpers, needs::stand_in_folder));
  spec.env["PATH"] += fmt::format(":{}/{}", paths::helpers, needs::stand_in_folder);
  run_first(fmt::format("source {}/{}", paths::helpers, needs::stand_in_prelude));
}

void ScriptStep::mark_small() {
  step.may_run_in_cluster = spec.architecture != host_architecture();
}

engine::Step skipped_step(engine::StepInfo info) {
  return {
      .info = std::move(info), .operation = planner::merge_operation(planner::Clash::is_error), .skip = true};
}

}  // namespace ww::script
