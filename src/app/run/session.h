// One run of the engine for a request: signals, the group, the reports and the exit code.
#pragma once

#include "app/run/alarm.h"
#include "app/run/reporting.h"
#include "app/run/workload.h"
#include "core/engine/engine.h"

namespace ww::run {

// For Session::run_aside(): as the request of `past` was, and with the pins that it used, but it writes only
// the cache.
Request request_aside(Request request, const report::Run& past);

class Session {
 public:
  // Runs `body` between the start of the reports and the recap, which follows whatever `body` throws.
  // Returns the exit code.
  // `afterwards` runs after the recap, unless a signal came, and may give another exit code.
  static int run(const Request& request, const std::function<void(Session&)>& body,
                 const std::function<int(Session&, int exit_code)>& afterwards = {});

  // Builds the request's goals as a part of another run: with no signals, group, output or reports of its
  // own.
  static report::Run run_aside(const Request& request, std::vector<recipe::Recipe> recipes,
                               Cancellation& cancel);

  const Request& request() const { return request_; }
  Workload& workload() { return workload_; }
  const planner::Plan& plan() const { return workload_.plan(); }
  const Cancellation& cancellation() const { return cancel_; }
  void note(const std::string& text) { events_.emit(engine::Notice{.text = text}); }

  // Runs the plan's queries. Returns whether all were answered.
  bool resolve();
  // The same, and adds the answers to the lock files, as run_steps() then does with what steps download.
  // An upgrade's answers wait for finish().
  bool resolve_and_save();
  // Runs these steps of plan(), and what they need. Those that are not reached are reported too.
  engine::Outcomes run_steps(const std::vector<StepId>& goals);
  // The same, but when steps lack a package that may be added, it plans and runs again with that.
  engine::Outcomes run_adding(const std::function<std::vector<StepId>()>& goals);
  // The same for another graph, such as plan() with more steps.
  engine::Outcomes run_steps(const engine::Graph& graph, const std::vector<StepId>& goals);
  // Runs them once more without the results of any build step, and leaves the cache's results alone.
  engine::Outcomes run_steps_again(const std::vector<StepId>& goals);

  // For when the last step has run. Returns whether all went well and in time, and then saves an upgrade.
  // --timeout can no longer make a failure of the run.
  bool finish();

  // The keys of the steps with `network: pinned` that have succeeded, queries included, by recipe and name.
  const std::map<std::string, std::map<std::string, Digest>>& pinning_keys() const { return pinning_keys_; }

 private:
  Session(const Request& request, Workload& workload, Reporting& reporting, Cancellation& cancel);

  engine::Outcomes run_graph(const engine::Graph& graph, const std::vector<StepId>& goals);
  engine::RunFinished carry_out(const std::function<void(Session&)>& body);
  void report_pins();
  void note_lacks(const engine::StepInfo& step, const engine::Outcome& outcome);
  bool add_what_is_lacking();

  const Request& request_;
  Workload& workload_;
  Cancellation& cancel_;
  engine::EventBus events_;
  std::unique_ptr<remote::SharedCache> remote_;
  std::unique_ptr<cluster::Dispatcher> cluster_;
  engine::EngineSettings settings_;
  engine::Engine engine_;
  std::optional<engine::Engine> second_engine_;
  std::map<std::string, std::map<std::string, Digest>> pinning_keys_;
  bool saves_pins_ = false;
  Alarm* time_limit_ = nullptr;
  // What is to be added to a recipe before the next try, and what is to be taken from it again.
  std::vector<std::pair<std::string, catalog::Lack>> lacking_;
  std::vector<std::pair<std::string, catalog::Lack>> needless_;
  std::map<std::string, std::vector<catalog::Lack>> guesses_;  // by step
};

}  // namespace ww::run
