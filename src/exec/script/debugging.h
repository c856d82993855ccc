// Helps to explain a crash: it keeps debugging information in a build, and prints a native stack in a test.
#pragma once

#include "exec/script/step.h"

namespace ww::script {

// Has the step's compilers write debugging information and build ids, and nothing strip them.
// The step's `compilers` must be set.
void compile_for_debugging(ScriptStep& build);

// The name under which a test step takes the handler step's output.
inline const std::string crash_handler_input = "crash-handler";

// Sets the script and the helper file of a step that compiles the handler. It needs the image's compiler and
// nothing else; without one it succeeds, and leaves no handler.
void build_crash_handler(ScriptSpec& spec);
// Mounts and preloads the handler. Call it once `script` is set. With `tools_folder`, which has addr2line
// unless PATH does, frames get their files and lines from the debugging archives in `wheels_folder`.
void use_crash_handler(ScriptSpec& test, const std::string& wheels_folder,
                       const std::optional<std::string>& tools_folder);

}  // namespace ww::script
