// The sandbox, the network and the list of system packages, as a run hands them to operations.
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

namespace ww::planner {

// Of these, only `engine_options` may change an operation's output.
struct Services {
  // Probes for a sandbox on first use, so that a fully cached run starts no process.
  std::function<sandbox::Executor&()> executor;
  fetch::Fetcher& fetcher;
  bool offline = false;
  std::vector<std::string> engine_options;
  const downloads::World* world = nullptr;
  const catalog::Catalog* catalog = nullptr;
  bool has_cluster = false;  // whose nodes run steps on their own architecture

  // Adds the engine's options to the settings of an operation that starts a sandbox. Only their digest is
  // kept, since they may hold the host's paths and secrets.
  engine::Settings with_sandbox(engine::Settings settings) const {
    if (!engine_options.empty())
      settings["engine options"] = Digest::of(join(engine_options, {"\0", 1})).hex();
    return settings;
  }
};

}  // namespace ww::planner
