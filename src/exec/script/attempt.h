// Runs one attempt at a script step on this machine: its script, then `rescue` and `always`, in one
// workspace.
#pragma once

#include "exec/sandbox/executor.h"
#include "exec/script/spec.h"

namespace ww::script {

// `world` is needed only if the step is_proxied().
engine::Result run_in_sandbox(const ScriptSpec& spec, const engine::StepContext& context,
                              sandbox::Executor& executor, const downloads::World* world);

}  // namespace ww::script
