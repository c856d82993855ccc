// A PinnedNetwork gives each sandbox of a step with `network: pinned` a proxy, which answers from the step's
// pins.
#pragma once

#include "exec/downloads/files.h"
#include "exec/downloads/packages.h"
#include "exec/downloads/pinned_repository.h"
#include "exec/sandbox/executor.h"

namespace ww::downloads {

// Runs commands as `next` does, with the proxy. Both calls throw if the step asked for something that it may
// not or cannot have, even if its script went on without it.
class PinnedNetwork : public sandbox::Executor {
 public:
  PinnedNetwork(sandbox::Executor& next, Recording& recording, const std::set<std::string>& reopened)
      : next_(next), recording_(recording), files_(recording), packages_(recording, reopened) {}

  std::string name() const override { return next_.name(); }
  ProcessResult run(const sandbox::Command& command, const sandbox::RunControl& control) override;
  sandbox::ChangedRoot change_root(const sandbox::Command& command,
                                   const sandbox::RunControl& control) override;

  // The projects whose pins may no longer suit the script, which can go on after an installer has failed.
  std::set<std::string> outgrown_projects(const engine::Result& result) const;
  // Pins what the script looked at and did not take. Call it once the script has ended.
  void conclude();
  const Files& files() const { return files_; }
  bool found_no_solution() const { return found_no_solution_; }

 private:
  using Start = std::function<ProcessResult(sandbox::Command&, const sandbox::RunControl&, const fs::path&)>;

  ProcessResult with_proxy(sandbox::Command command, sandbox::RunControl control, const Start& start);
  proxy::Reply answer(const proxy::IncomingRequest& request, const Cancellation& cancel);
  // Nothing if the request is not git's.
  std::optional<proxy::Reply> answer_git(const proxy::IncomingRequest& request, const Cancellation& cancel);

  sandbox::Executor& next_;
  Recording& recording_;
  Files files_;
  Packages packages_;
  std::mutex git_mutex_;
  std::map<std::string, PinnedRepository> repositories_;  // by URL
  bool found_no_solution_ = false;
};

// Gives `attempt` such an executor, and adds what it learned to the result and to the recipe's pins.
// `attempt` is called again only if pinned packages no longer satisfy the script, or with --learn if the step
// failed and a package manager's index has been replaced.
engine::Result run_with_pins(const World& world, const StepPins& pins, const engine::StepContext& context,
                             const Environment& secrets, sandbox::Executor& executor,
                             const std::function<engine::Result(sandbox::Executor&)>& attempt);

}  // namespace ww::downloads
