// The context of an operation that makes an image: that of its step, and a sandbox.
#pragma once

#include "core/engine/operation.h"
#include "exec/planner/services.h"
#include "exec/sandbox/executor.h"

namespace ww::image {

struct AssemblyContext : engine::StepContext {
  std::function<sandbox::Executor&()> executor;

  // Runs one of our own scripts, and returns what it left in /tmp, which is its working folder.
  // Without a `root`, the command gets a checkout of its `root_digest`.
  store::Tree run(sandbox::Command command) const;
};

using MakeTree = std::function<store::Tree(const AssemblyContext&)>;

// Its output is what `make` returns. `settings` must hold all that `make` captures.
engine::OperationPtr image_operation(const planner::Services& services, const std::string& kind,
                                     engine::Settings settings, MakeTree make);

}  // namespace ww::image
