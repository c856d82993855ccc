// A job's side of the work: inputs come down from the shared cache, the script runs, its output goes up.
#pragma once

#include "exec/cluster/protocol.h"
#include "exec/sandbox/select.h"
#include "net/remote/shared_cache.h"

namespace ww::cluster {

struct NodeSettings {
  std::optional<fs::path> caches;  // each node's is in a folder of its name there
  std::optional<remote::Address> shared_cache;
  sandbox::EngineChoice engine;
};

// Does the one job that arrives on standard input, and replies on standard output. Returns the exit code.
int serve_job(const NodeSettings& settings);

}  // namespace ww::cluster
