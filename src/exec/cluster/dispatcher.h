// The run's side of the work: inputs go up to the shared cache, a job is submitted, its output comes down.
#pragma once

#include "exec/cluster/protocol.h"
#include "exec/cluster/slurm.h"
#include "net/remote/shared_cache.h"

namespace ww::cluster {

struct NodeCommand {
  PerArchitecture program;
  std::vector<std::string> arguments;
};

class Dispatcher {
 public:
  Dispatcher(SlurmSettings settings, NodeCommand command, remote::SharedCache& shared)
      : slurm_(std::move(settings)), command_(std::move(command)), shared_(shared) {}

  // What the cluster loses is submitted again, which does not count against the step's `retries`.
  // Safe from several threads.
  engine::Result run(const script::ScriptSpec& spec, const engine::StepContext& context);

 private:
  Slurm slurm_;
  NodeCommand command_;
  remote::SharedCache& shared_;
};

}  // namespace ww::cluster
