// A step is an operation, the steps whose outputs it takes, and what the recipe says about running it.
#pragma once

#include <set>
#include "core/engine/operation.h"

namespace ww::engine {

// A step's place in its graph's list.
enum class StepId : std::uint32_t {};

enum class Reuse : std::uint8_t {
  always,         // downloads and images, which --no-cache keeps
  unless_forced,  // build steps
  within_run,     // a question to the world outside, asked once a run
  never,          // it reads or writes the world outside
};

// When the planner wants a step to run again, as far as its effects leave a choice.
enum class Rerun : std::uint8_t {
  if_forced,  // by --no-cache or `verify`
  never,      // a part of an image
  always,     // `cache: false`
};

// What follows from a step's effects, and from those of the steps whose outputs it takes.
struct Traits {
  Reuse reuse = Reuse::unless_forced;
  bool only_waits = false;  // for a network or a disk, so it runs beside builds and takes no core
  bool shareable = true;    // no secret can be in its output, which may so go to a remote cache or a cluster
  std::set<std::string> impurities;  // what its result may depend on that no key covers: "network"
};

enum class OnError : std::uint8_t {
  fail,
  ignore,           // its output is empty, and what needs it goes on
  ignore_and_skip,  // what needs it is skipped
};

struct Step {
  StepInfo info;
  OperationPtr operation;
  std::map<std::string, StepId> inputs;
  std::vector<StepId> after;    // must succeed first, but it sees nothing of them
  std::vector<StepId> watches;  // as `after`, but they may be skipped, and it learns how they ended.
  // The step does not need these, but waits until those that are part of the run have ended, in whatever way.
  // If one is among `inputs` and gave no output, that input is missing. Any other is treated as `watches`
  // are.
  std::vector<StepId> awaits;
  Rerun rerun = Rerun::if_forced;
  unsigned cpus = 1;
  bool elastic = true;  // it may use idle cores beyond `cpus`
  std::uint64_t memory = 0;
  int retries = 0;
  OnError on_error = OnError::fail;
  bool skip = false;                // what needs it is skipped too
  bool accepts_skipped = false;     // it runs all the same, without the inputs that were skipped
  bool may_run_in_cluster = false;  // if there is one, and the step is shareable
  bool is_quick = false;            // a forecast may run it
  bool is_forced = false;           // by --rerun
  std::string stamped_date;         // YYYYMMDD, if all that it does is to put this date in a version
  Traits traits;                    // set by append()

  std::vector<StepId> needs() const;
  // Whether it is skipped if `need` has no output.
  bool is_skipped_with(StepId need) const;
};

// A step needs only steps that come before it, so there can be no cycle.
using Graph = std::vector<Step>;

inline std::size_t index_of(StepId id) {
  return static_cast<std::size_t>(id);
}

// Adds a step, and derives its traits and what its `info` says of them.
StepId append(Graph& graph, Step step);

// The host variables that any step may be given.
std::set<std::string> secret_names(const Graph& graph);

std::vector<StepId> all_steps(const Graph& graph);
// The goals and all that they need, in the graph's order.
std::vector<StepId> closure_of(const Graph& graph, const std::vector<StepId>& goals);

}  // namespace ww::engine
