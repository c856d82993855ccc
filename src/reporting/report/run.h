// A Run holds all that the events of one run have told. Every report is a function of this one value.
#pragma once

#include <array>
#include <functional>
#include <set>
#include <unordered_map>

#include "core/engine/events.h"
#include "formats/wheel/compare.h"
#include "reporting/diagnose/cause.h"

namespace ww::report {

// How a step's result compares with earlier runs.
struct Trend {
  enum class State : std::uint8_t { new_failure, still_failing, flaky, fixed };

  State state = State::new_failure;
  std::string text;  // for people: "still failing since run 2"
  std::optional<std::int64_t> last_good_run;
  std::optional<std::int64_t> failing_since;
  std::vector<std::string> changes;  // since the last good run
  std::vector<std::string> commits;  // of the source since then, the newest first
  std::string bisection;             // what `bisect` has found of this failure

  bool operator==(const Trend&) const = default;
};

// The names of the states and statuses are values of report.json, which never change.
inline constexpr std::array trend_state_names{"new", "still failing", "flaky", "fixed"};
inline constexpr std::array status_names{"ok",          "ignored", "skipped",  "failed",
                                         "unreachable", "blocked", "cancelled"};

// A case of a JUnit file that a test wrote.
struct TestCase {
  enum class Result : std::uint8_t { passed, failure, error, skipped };

  std::string class_name;
  std::string name;
  double seconds = 0;
  Result result = Result::passed;
  std::string message;
  std::string details;  // such as a traceback
  std::string output;
};

struct StepRecord {
  engine::StepInfo info;
  std::vector<std::string> needs;
  double planned = 0;             // seconds into the run; later for a step that waited on the lock
  std::optional<double> started;  // absent for a cache hit
  std::optional<double> finished;
  engine::Outcome outcome{.status = engine::Status::cancelled};
  // Of its failure; or, if it passed on a retry, of the last attempt that failed.
  std::optional<diagnose::Cause> cause;
  std::optional<Trend> trend;
  // Only junit.xml holds these: there may be many thousands, which the history would keep for every run.
  std::vector<TestCase> test_cases;

  // `name` is a step's whole name, or the end of it after a slash.
  bool is_named(const std::string& name) const { return engine::stands_for_step(name, info.name); }
  const diagnose::Cause& cause_or_unknown() const;
  bool passed() const { return outcome.status == engine::Status::ok; }
  // A failure that the recipe ignores counts too.
  bool failed() const;
  bool fails_the_run() const { return failed() && outcome.status != engine::Status::ignored; }
  bool is_quarantined() const {
    return outcome.status == engine::Status::ignored && !info.quarantine.empty();
  }
  // Whether the step was running when the run was stopped.
  bool was_cut_short() const { return started && outcome.status == engine::Status::cancelled; }
  // This digest is the same in two runs that gave the step the same inputs, but for a nightly's date.
  std::optional<Digest> inputs_digest() const {
    return outcome.undated_key ? outcome.undated_key : outcome.key;
  }
  // Whether the step took time of its own, as opposed to a cache hit or a step that was never reached.
  bool ran() const { return outcome.changed || failed() || (started && !passed()); }
};

using Steps = std::vector<const StepRecord*>;

struct RecipeRecord {
  engine::RecipeInfo info;
  std::string lock_text;
  std::map<std::string, std::string> pins;
  // How its state changed in this run: "broke", "changed" (still broken, by another cause) or "fixed".
  std::string change;
};

// A wheel that was due, and what became of it.
struct ReleaseRow {
  enum class Tests : std::uint8_t { passed, emulated, absent, skipped, failed, not_run };

  std::string recipe;
  std::string python;  // empty for all those of an image or a project that could not be read
  std::string platform;
  std::string wheel;  // the name of the file that serves it; empty if it is missing
  Tests tests = Tests::not_run;
  // Of a collection.
  std::string package;
  std::string version;
  std::string origin;  // "built" or "published"

  bool operator==(const ReleaseRow&) const = default;
};

inline constexpr std::array test_result_names{"passed", "emulated", "absent", "skipped", "failed", "not run"};

struct Run {
  std::optional<std::int64_t> number;  // in the history
  std::int64_t unix_millis = 0;
  double seconds = 0;
  std::string version;
  std::vector<std::string> arguments;
  std::string report_dir;
  unsigned jobs = 1;
  std::string date;  // YYYYMMDD; earlier releases saved neither this nor the next
  std::string working_dir;
  std::vector<RecipeRecord> recipes;
  std::vector<StepRecord> steps;
  std::vector<engine::LocationFailed> failed_locations;
  std::vector<engine::Notice> notes;
  std::vector<engine::FileDelivered> files;
  std::vector<ReleaseRow> release;
  std::optional<std::vector<wheel::Difference>> differences;  // from an earlier release, with --compare
  engine::RunFinished end;

  bool superseded() const { return end.exit_code == 4; }
  // Whether a signal or a newer run ended this one.
  bool was_stopped() const { return superseded() || end.exit_code > 128; }
  std::vector<std::string> recipe_names() const;
  // An empty record if the run has no recipe of this name.
  const RecipeRecord& recipe(const std::string& name) const;
  // Null if the run has no step of this name.
  const StepRecord* find_step(const std::string& name) const;
  // One step of each other recipe whose results that step uses.
  std::vector<engine::StepInfo> builds_of_other_recipes(const std::string& step) const;
  Steps steps_where(const std::function<bool(const StepRecord&)>& is_wanted) const;
  // "success", "failure", "cancelled" or "superseded".
  std::string_view result() const;
  // What the command line gave for an option, such as "--set".
  std::vector<std::string> option_values(const std::string& name) const;
};

std::string_view status_name(engine::Status status);

// The signal that ended a script or its last command, or 0.
int fatal_signal(const engine::Failure& failure);
// Whether someone told the script to stop, as opposed to a fault of its own.
bool was_told_to_stop(const engine::Failure& failure);

class RunRecorder {
 public:
  void add(const engine::Event& event);
  // Adds the step if it is unknown. Valid until the next call.
  StepRecord& step(const std::string& name);
  Run& run() { return run_; }

 private:
  void apply(const engine::RunStarted& event);
  void apply(const engine::StepPlanned& event);
  void apply(const engine::StepStarted& event) { step(event.step).started = run_.seconds; }
  void apply(const engine::StepFinished& event);
  void apply(const engine::LocationFailed& event) { run_.failed_locations.push_back(event); }
  void apply(const engine::Notice& event);
  void apply(const engine::InputsPinned& event);
  void apply(const engine::FileDelivered& event) { run_.files.push_back(event); }
  void apply(const engine::RunFinished& event);
  // Progress, output and failed attempts leave no record.
  template <class Event>
  void apply(const Event& /*event*/) {}

  Run run_;
  std::unordered_map<std::string, std::size_t> index_by_name_;
  std::set<std::pair<std::string, std::string>> noted_;
};

}  // namespace ww::report
