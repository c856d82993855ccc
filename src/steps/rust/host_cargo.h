// cargo outside the sandbox, where the user's own registry, proxy and credential settings apply.
#pragma once

#include "core/engine/operation.h"

namespace ww::rust {

// With the user's settings, and without their downloads.
fs::path make_cargo_home(const fs::path& home);

// Runs the cargo of the input "tools" if there is one, or else the host's. Gives whether it succeeded.
// `project` may hold nothing of a source's that names a program to run.
bool run_cargo(const engine::StepContext& context, const std::string& verb, const fs::path& project,
               const fs::path& home);

}  // namespace ww::rust
