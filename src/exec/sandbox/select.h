// Choosing an engine by trying it. There is never a fallback to no sandbox.
#pragma once

#include "core/store/store.h"
#include "exec/sandbox/executor.h"

namespace ww::sandbox {

struct EngineChoice {
  std::string name = "auto";         // or one of engine_names()
  std::vector<std::string> options;  // more words for `bwrap`, `docker create` or `podman create`
  fs::path ca_file;                  // authorities to trust besides the host's
};

// In the order in which "auto" tries them.
std::vector<std::string> engine_names();

// The first chosen engine that really starts a sandbox. Throws Fault::unreachable with each engine's reason
// and cure if none does. `store` must outlive the executor.
std::unique_ptr<Executor> select_executor(const EngineChoice& choice, const store::Store& store);

// Runs a command as a step would, in a root whose only program exits at once. Throws Fault::unreachable.
void probe(Executor& executor, const store::Store& store, const std::string& architecture);

// What probe() asks to have run.
inline const std::vector<std::string> probe_command{"true"};

}  // namespace ww::sandbox
