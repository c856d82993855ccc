// Events are all that the outside learns about a run. Reports are folds over these, so an old run can be
// shown again.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/base/digest.h"
#include "core/base/error.h"
#include "core/engine/findings.h"

namespace ww::engine {

// Begins each line that wheelworks itself adds to a step's log, so that readers of the log can pass over it.
inline constexpr std::string_view own_line_mark = "[wheelworks: ";

// What a step does with the user's machine, or in the user's name.
enum class HostUse : std::uint8_t {
  none,
  reads,   // it takes in the user's files
  writes,  // it delivers, exports or publishes
};

struct StepInfo {
  std::string name;          // unique in the run, without spaces: "demo/cp312/build"
  std::string recipe;        // "demo"
  std::string target;        // "cp312"; empty for a step that the recipe's targets share
  std::string title;         // "build wheel"
  std::string not_hermetic;  // why its key may not cover all it sees ("network"); empty if it does
  std::string quarantine;    // the recipe's reason for ignoring its failure, if it gives one
  bool has_shell = false;    // `wheelworks shell` can open it
  std::string emulated;      // the architecture that it tests under an emulator, if it does
  HostUse host_use = HostUse::none;
  // The step asks the world or touches the host, so the same key may well end another way.
  bool meets_world = false;
  bool is_impure = false;  // the reason in `not_hermetic` is its own, and not only that of an input
  bool is_test = false;    // so its output may hold JUnit files, which count also when it fails
};

enum class Status : std::uint8_t {
  ok,
  ignored,  // failed, but the recipe said to go on
  skipped,  // `when` was false, here or in a step that it needs
  failed,
  unreachable,
  blocked,  // a step that it needs failed
  cancelled,
};

// Whether `typed` stands for the step: its name, or an end of that such as "cp312/build" for
// "demo/musl-cp312/build". A hyphen parts only the target, so "test" is not "load-test".
inline bool stands_for_step(const std::string& typed, const std::string& step, char slash = '/') {
  const std::size_t recipe_end = step.find(slash);
  return (slash + step).ends_with(slash + typed) ||
         (typed.find(slash) != std::string::npos && step.ends_with('-' + typed) &&
          recipe_end < step.size() - typed.size());
}

struct Failure {
  Fault fault = Fault::step;
  std::string message;  // "the script exited with status 1"; may have several lines
  std::string hint;
  int exit_code = 0;  // of its script; 0 when wheelworks itself found the fault, so `message` is the cause
  int signal = 0;
  bool timed_out = false;
  Topic topic = Topic::other;
  std::string guard;             // as in Error
  std::string guard_line;        // what a guard inside the sandbox wrote to the log
  std::vector<Need> needs;       // what the run is to add before it tries the step again
  std::optional<Digest> output;  // what a failed test left, as a tree in the store

  static Failure from(const Error& error) {
    return {.fault = error.fault(),
            .message = error.message(),
            .hint = error.hint(),
            .topic = error.topic,
            .guard = error.guard};
  }
};

// Where in a cluster a step ran.
struct Placement {
  std::string node;
  std::string job;
  double queued_seconds = 0;  // a part of the step's time
};

struct Outcome {
  Status status = Status::ok;
  bool changed = false;       // it really ran, as opposed to a cache hit
  bool rescued = false;       // a `rescue` script or a later location saved it
  int attempts = 0;           // more than 1 after retries
  std::optional<Digest> key;  // the digest of all its inputs, once they exist
  std::optional<Digest> output;
  double seconds = 0;
  double cpu_seconds = 0;
  std::uint64_t peak_memory = 0;
  std::string log;  // the path of its log; empty if it wrote none
  std::optional<Failure> failure;
  std::optional<Placement> placement;
  // Only for a step that a date stamp reaches: a digest of all its inputs but that date.
  std::optional<Digest> undated_key;
  std::optional<Digest> output_when_cut;  // what a test had left when the run was stopped
};

struct RecipeInfo {
  std::string name;
  std::string path;  // absolute
  Digest digest;
};

struct RunStarted {
  std::int64_t unix_millis = 0;
  std::string version;
  std::vector<std::string> arguments;  // the command line, after the program's name
  std::vector<RecipeInfo> recipes;
  std::string report_dir;
  unsigned jobs = 1;
  std::string date;         // the recipes', as YYYYMMDD
  std::string working_dir;  // what the paths among the arguments are relative to
};

// Comes before the step's other events. The graph grows while the lock is resolved, so it may come again for
// the same name, and then replaces the earlier one.
struct StepPlanned {
  StepInfo step;
  std::vector<std::string> needs;
};

// Only for a step that is not answered from the cache.
struct StepStarted {
  std::string step;
};

struct StepProgress {
  std::string step;
  std::uint64_t done = 0;   // bytes
  std::uint64_t total = 0;  // 0 when unknown
};

// A piece of its log, for a run that shows them.
struct StepOutput {
  std::string step;
  std::string text;
};

// The step will be tried again.
struct AttemptFailed {
  std::string step;
  Failure failure;
  std::string log;  // of that attempt alone
};

// May come again for a step that had to be made again; the last one counts.
struct StepFinished {
  std::string step;
  Outcome outcome;
};

// One place did not give a file. That is a cause of failure only if the step ends unreachable.
struct LocationFailed {
  std::string step;
  std::string file;
  std::string location;  // without credentials
  std::string reason;
};

struct Notice {
  std::string step;  // empty when it is about the run
  std::string text;
  // Only a warning has these, from its Finding. No option and no limit may hide a warning.
  std::string kind;
  std::string subject;

  static Notice warning(const std::string& step, const Finding& finding) {
    return {
        .step = step, .text = "warning: " + finding.text, .kind = finding.kind, .subject = finding.subject};
  }
  bool is_warning() const { return !kind.empty(); }
};

// What a recipe was built from, for telling what changed between two runs.
struct InputsPinned {
  std::string recipe;
  std::string lock_text;
  std::map<std::string, std::string>
      pins;  // "source: commit" -> "4f2a...", "cp312 build: setuptools" -> "80.9.0"
};

struct FileDelivered {
  std::string step;
  std::string path;
  std::uint64_t size = 0;
  Digest digest;
  bool is_export = false;  // from the output of a recipe's own step
};

struct RunFinished {
  int exit_code = 0;
  int signal = 0;
  std::optional<Failure> failure;  // one that belongs to no step
};

using EventBody =
    std::variant<RunStarted, StepPlanned, StepStarted, StepProgress, StepOutput, AttemptFailed, StepFinished,
                 LocationFailed, Notice, InputsPinned, FileDelivered, RunFinished>;

struct Event {
  double at = 0;  // seconds since the run started
  EventBody body;
};

// Called by one thread at a time, though not always the same one.
class EventSink {
 public:
  virtual ~EventSink() = default;
  virtual void on_event(const Event& event) = 0;
};

}  // namespace ww::engine
