// The engine runs graphs of steps. It knows steps, keys and trees, and cannot name a wheel, a container or a
// URL.
//
// One run may ask for several graphs, as the plan grows. A step that comes again with the same name and key
// keeps its outcome and is not reported twice.
#pragma once

#include <mutex>

#include "core/engine/journal.h"
#include "core/engine/worker.h"
#include "core/graph/scheduler.h"

namespace ww::engine {

struct EngineSettings {
  graph::Budget budget;
  bool fail_fast = false;
  WorkerSettings worker;
  std::vector<RecipeInfo> recipes;
};

// The outcomes of a graph, by step. Nothing for a step that was not asked for or not reached.
using Outcomes = std::vector<std::optional<Outcome>>;

// Nothing for a step that failed, was skipped or was not reached.
std::optional<Digest> output_of(const Outcomes& outcomes, StepId step);

class Engine {
 public:
  // With `fail_fast`, the engine itself requests `cancel`.
  Engine(const store::Store& store, EventBus& events, Cancellation& cancel, EngineSettings settings);

  // Runs the goals and what they need. After a failure, independent steps go on.
  Outcomes run(const Graph& graph, const std::vector<StepId>& goals);
  // Reports the goals, and the steps they need, that were never reached: as blocked or as cancelled.
  void report_unreached(const Graph& graph, const std::vector<StepId>& goals);
  // How a step has ended, if it has. Steps may ask while they run.
  std::optional<Outcome> outcome_of(const std::string& step) const;
  // The exit code for all that has run so far: 0, or that of the gravest failure.
  int exit_code() const;

 private:
  class Pass;

  void announce(const Graph& graph, const std::vector<StepId>& steps);
  void note_if_upgraded(const StepInfo& step);
  void record(const Step& step, const Outcome& outcome);

  const store::Store& store_;
  EventBus& events_;
  Cancellation& cancel_;
  EngineSettings settings_;
  Worker worker_;
  Journal journal_;
  bool has_noted_upgrade_ = false;
  std::map<std::string, std::vector<std::string>> announced_;
  mutable std::mutex finished_mutex_;  // for changing it, and for reading it on a step's thread
  std::map<std::string, Outcome> finished_;
  std::map<Digest, Digest> made_this_run_;  // key -> output
};

}  // namespace ww::engine
