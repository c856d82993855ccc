#pragma once

#include <functional>

#include "core/base/text.h"
#include "core/engine/operation.h"
#include "exec/downloads/world.h"
#include "exec/sandbox/executor.h"

namespace ww::catalog {
class Catalog;
}

namespace ww::fetch {
class Fetcher;
}

namespace ww::script {
struct ScriptSpec;
}

namespace ww::planner {

// Runs a script step in a cluster.
using Dispatch = std::function<engine::Result(const script::ScriptSpec&, const engine::StepContext&)>;

// The outside world, as operations reach it. Only `engine_options` may change an operation's output.
struct Services {
  // Probes for a sandbox on first use, so that a fully cached run starts no process.
  std::function<sandbox::Executor&()> executor;
  fetch::Fetcher& fetcher;
  bool offline = false;
  std::vector<std::string> engine_options;
  Dispatch dispatch;
  const downloads::World* world = nullptr;
  const catalog::Catalog* catalog = nullptr;
  bool has_cluster = false;  // whose nodes run steps on their own architecture

  // For every operation that starts a sandbox. The options may hold the host's paths and secrets.
  engine::Settings with_sandbox(engine::Settings settings) const {
    if (!engine_options.empty())
      settings["engine options"] = Digest::of(join(engine_options, {"\0", 1})).hex();
    return settings;
  }
};

}  // namespace ww::planner
