// A ScriptStep is a script step while the planner puts it together: its mounts, variables and options.
#pragma once

#include "exec/planner/planner.h"
#include "exec/script/operation.h"
#include "model/recipe/recipe.h"

namespace ww::script {

struct Layer {
  std::string name;  // as an input of the step: "toolchain", "python"
  StepId step{};
  std::string target;
  bool writable = false;  // a private copy
};

// What a script step needs of its image.
struct Runtime {
  StepId root{};
  std::vector<Layer> layers;
  Environment env;                        // PATH at least
  std::vector<std::string> library_path;  // where repair finds the image's libraries, such as libgomp
  bool has_package_manager = true;        // as far as is known
  std::string emulated;                   // see ScriptSpec
};

struct ScriptStep {
  ScriptStep(engine::StepInfo info, const Runtime& runtime, const std::string& architecture);

  void mount(const std::string& input, StepId producer, const std::string& target);
  void mount_copy(const std::string& input, StepId producer, const std::string& target);
  // Makes the environment's Python the one on PATH and in $PYTHON.
  void use_python_env(StepId env, bool writable = false);
  // Has the script so far run where pip can install, in an environment that no other step enters. `python` is
  // the image's. See helpers/outer_env.sh.
  void use_outer_env(const std::string& python);
  // Makes compilers, pkg-config, CMake and the loader look in $PREFIX first.
  void search_prefix();
  // The same, but after /usr/local. What a project installs there hides a system's library, and so also one
  // that another package has brought along.
  void search_local_and_prefix();
  void prepend_to(const std::string& variable, const std::string& folders);
  // Runs `command` before the script, without moving the line numbers that the shell reports.
  void run_first(const std::string& command) { spec.script = command + "; " + spec.script; }
  void apply(const recipe::StepOptions& options, const recipe::Variables& variables);
  // Keeps the step out of a cluster, unless it would need emulation here. Every step is so until apply().
  void mark_small();

  template <class Operation = ScriptOperation, class... More>
  engine::Step finish(const planner::Planner& planner, const Services& services, More... more) {
    if (!prelude.empty()) run_first(prelude);
    hide_own_variables();
    guard_downloads();
    offer_stand_ins();
    offer_pins(planner);
    auto operation = std::make_shared<Operation>(services, std::move(spec), std::move(more)...);
    operation->find_needs(need_context);
    step.operation = std::move(operation);
    return std::move(step);
  }

  engine::Step step;
  ScriptSpec spec;
  std::string prelude;  // a command for run_first(), which may be set before there is a script
  std::function<StepId()> host_python;  // whose pip asks the user's index for a step with `network: pinned`

  needs::NeedContext need_context;
  std::map<std::string, std::string> stand_ins;  // helper files

 private:
  void hide_own_variables();
  void guard_downloads();
  void offer_pins(const planner::Planner& planner);
  void offer_stand_ins();

  bool exports_folders_ = true;
};

// Stands for work whose `when` is false, so that the recap counts it.
engine::Step skipped_step(engine::StepInfo info);

}  // namespace ww::script
