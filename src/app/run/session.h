// A Session is what a command works with: a workload's loop, joined to an engine, the caches and the reports.
#pragma once

#include "app/run/reporting.h"
#include "app/run/statements.h"
#include "app/run/timers.h"
#include "app/run/workload.h"
#include "core/engine/engine.h"

namespace ww::run {

engine::RunStarted describe_start(const Request& request, const std::vector<recipe::Recipe>& recipes);

class Session {
 public:
  // finish() stops `time_limit`, if there is one.
  Session(const Request& request, Workload& workload, Reporting& reporting, Cancellation& cancel,
          Alarm* time_limit = nullptr);

  // Calls `body`, and says how the run has ended. It throws nothing.
  engine::RunFinished carry_out(const std::function<void(Session&)>& body);
  // Tells the reports what each recipe was built from.
  void report_pins();

  const Request& request() const { return request_; }
  Workload& workload() { return workload_; }
  const planner::Plan& plan() const { return workload_.plan(); }
  const Cancellation& cancellation() const { return cancel_; }
  Statements& statements() { return statements_; }
  engine::EventBus& events() { return events_; }
  remote::SharedCache* shared_cache() { return remote_.get(); }
  void warn(const engine::Finding& finding) { events_.emit(engine::Notice::warning({}, finding)); }
  void note(const std::string& text) { events_.emit(engine::Notice{.text = text}); }

  // Runs the plan's queries. Returns whether all were answered.
  bool resolve();
  // The same, and adds the answers to the lock files, as later calls then do with what steps download.
  // An upgrade's answers wait for finish().
  bool resolve_and_save();
  // Goes round the loop until these goals have run, and none lacks a package that may be added. Steps that
  // are not reached are reported too.
  engine::Outcomes run_goals(const std::function<std::vector<StepId>()>& goals);
  // Runs these steps once, and learns nothing from them. `graph` is that of plan(), or that with more steps.
  engine::Outcomes run_steps(const engine::Graph& graph, const std::vector<StepId>& goals);
  // Runs steps of plan() once more without the results of any build step, and leaves the cache's results
  // alone.
  engine::Outcomes run_steps_again(const std::vector<StepId>& goals);

  // Call this when the last step has run. It returns whether all went well and in time, and then saves an
  // upgrade. From here on, --timeout can no longer make a failure of the run.
  bool finish();

  // The keys of the steps with `network: pinned` that have succeeded, queries included, by recipe and name.
  const std::map<std::string, std::map<std::string, Digest>>& pinning_keys() const { return pinning_keys_; }

 private:
  engine::Outcomes run_loop(Loop::Stage last, const std::function<std::vector<StepId>()>& goals);
  engine::Outcomes run_graph(const engine::Graph& graph, const std::vector<StepId>& goals);
  void save_pins();

  const Request& request_;
  Workload& workload_;
  Cancellation& cancel_;
  Alarm* time_limit_;
  engine::EventBus events_;
  std::unique_ptr<remote::SharedCache> remote_;
  std::unique_ptr<cluster::Dispatcher> cluster_;
  engine::EngineSettings settings_;
  engine::Engine engine_;
  Statements statements_{request_, workload_, engine_, events_};
  std::optional<engine::Engine> second_engine_;
  std::map<std::string, std::map<std::string, Digest>> pinning_keys_;
  bool saves_pins_ = false;
};

}  // namespace ww::run
