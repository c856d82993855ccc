// Connects a run's events to the terminal, the report folder and the history.
#pragma once

#include <mutex>

#include "app/run/request.h"
#include "core/engine/events.h"
#include "reporting/diagnose/diagnoser.h"
#include "reporting/history/comparison.h"
#include "reporting/report/folder.h"
#include "reporting/report/progress.h"

namespace ww::run {

// Coloured on a terminal, unless NO_COLOR is set.
report::Style output_style();
// Whether the steps' output is shown while they run, in whole or in part.
bool shows_output(const Request& request);

// Prints the message and the hint on standard error. Returns the exit code for the fault.
int print_fault(const Error& error);

// RunFinished writes the reports, and is the last event that counts. No event throws.
class Reporting : public engine::EventSink {
 public:
  // Clears the previous run's logs. Throws for a report folder that cannot be made.
  Reporting(const Request& request, const std::vector<std::string>& recipes,
            history::CommitLister list_commits = {});

  void on_event(const engine::Event& event) override;
  // The logs lie inside the report folder for a build, and otherwise inside the cache.
  const fs::path& log_dir() const { return logs_.path(); }
  report::Run& run() { return recorder_.run(); }
  // These two are for a run that has finished. It stays superseded if the history has since made a failure of
  // it.
  bool wrote_reports() const { return !write_error_; }
  bool was_superseded() const { return was_superseded_; }
  // Prints the recap, unless it has been printed.
  void show();

 private:
  template <class Event>
  void react(const Event& event);
  void react(const engine::AttemptFailed& event);
  void react(const engine::StepFinished& event);
  void react(const engine::RunFinished& event);
  diagnose::Cause explain(const engine::Failure& failure, const std::string& log);
  void save(report::Run& run);

  const Request& request_;
  history::CommitLister list_commits_;
  std::once_flag shown_;
  bool has_finished_ = false;
  bool was_superseded_ = false;
  report::LogFolder logs_;
  report::RunRecorder recorder_;
  std::optional<report::Progress> progress_;
  std::optional<diagnose::Diagnoser> diagnoser_;
  std::optional<Error> history_error_;
  std::optional<Error> write_error_;
};

}  // namespace ww::run
