// A container step while it is being put together.
#pragma once

#include "plan/image_plan.h"
#include "recipe/recipe.h"
#include "steps/container.h"

namespace ww::plan {

struct ScriptStep {
  // `python` may be null.
  ScriptStep(engine::StepInfo info, const Runtime& runtime, const std::string& architecture,
             const PythonInfo* python);

  void mount(const std::string& input, StepId producer, const std::string& target);
  void mount_copy(const std::string& input, StepId producer, const std::string& target);
  // Makes the environment's Python the one on PATH and in $PYTHON.
  void use_python_env(StepId env, bool writable = false);
  // Makes compilers, pkg-config, CMake and the loader look in $PREFIX first.
  void search_prefix();
  void prepend_to(const std::string& variable, const std::string& folders);
  // Runs `command` before the script, without moving the line numbers that the shell reports.
  void run_first(const std::string& command) { spec.script = command + "; " + spec.script; }
  void apply(const recipe::StepOptions& options, const recipe::Variables& variables);
  // Keeps it out of a cluster, unless it would need emulation here. A step is small until apply().
  void mark_small();

  template <class Operation = steps::ContainerOperation, class... More>
  engine::Step finish(const steps::Services& services, More... more) {
    if (!prelude.empty()) run_first(prelude);
    step.operation = std::make_shared<Operation>(services, std::move(spec), std::move(more)...);
    return std::move(step);
  }

  engine::Step step;
  steps::ContainerSpec spec;
  std::string prelude;  // a command for run_first(), which may be set before there is a script
};

// Stands for work whose `when` is false, so that the recap counts it.
engine::Step skipped_step(engine::StepInfo info);

}  // namespace ww::plan
