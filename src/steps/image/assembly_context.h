// The store, the sandbox and the log that an operation uses to make an image.
#pragma once

#include "core/store/store.h"
#include "exec/sandbox/executor.h"

namespace ww::image {

struct AssemblyContext {
  const store::Store& store;
  const Cancellation& cancel;
  unsigned threads = 1;
  ByteSink log;
  std::function<sandbox::Executor&()> executor;

  // Runs one of our own scripts, and returns what it left in /tmp, which is its working folder.
  // Without a `root`, the command gets a checkout of its `root_digest`.
  store::Tree run(sandbox::Command command) const;
};

}  // namespace ww::image
