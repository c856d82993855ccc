// How builds share their compilations and the machine's cores. Inside the sandbox, helpers/launch.c does it.
//
// A compilation waits for one of the run's slots, so each build may start as many as there are cores, and
// a slot that one build frees goes to another. ccache keeps what was compiled, for each project apart.
#pragma once

#include "exec/sandbox/executor.h"
#include "exec/script/operation.h"

namespace ww::script {

namespace paths {
inline const std::string compilers = "/build/.compilers";
}  // namespace paths

// Writes what the sandbox finds at paths::compilers into `folder`.
void write_launcher(const ScriptSpec& spec, const engine::StepContext& context, const fs::path& folder);
std::vector<sandbox::Mount> compiler_mounts(const ScriptSpec& spec, const engine::StepContext& context);

}  // namespace ww::script
