// An Operation is the work of a step: it turns input trees into one output tree.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/base/cancellation.h"
#include "core/base/error.h"
#include "core/engine/events.h"
#include "core/graph/scheduler.h"
#include "core/store/store.h"

namespace ww::engine {

// Effects are what an operation does besides turning its inputs into its output. How a step may be reused,
// shared and shown follows from this alone, in append() of step.h, so that no planner has a flag to remember.

enum class Network : std::uint8_t {
  none,
  pinned,   // it downloads only what its settings name by digest
  proxied,  // its script downloads through the fetcher, and what it got joins its settings
  host,     // it may reach anything
};

struct Effects {
  Network network = Network::none;
  bool asks_world = false;   // its answer may be another tomorrow, so a lock keeps it and no cache does
  bool reads_host = false;   // it looks at the user's files, quickly, and changes none
  bool writes_host = false;  // it delivers or publishes
  bool runs_script = false;  // of the user's or a project's, in a sandbox that `wheelworks shell` can open
  bool lasting_caches = false;
  bool engine_options = false;       // the user has changed its sandbox with --engine-option
  std::vector<std::string> secrets;  // names of host variables
};

inline const Effects downloads{.network = Network::pinned};
inline const Effects asks_world{.asks_world = true};
inline const Effects reads_host{.reads_host = true};
inline const Effects writes_host{.writes_host = true};

// Everything but its input trees that decides an operation's output, as labelled values. It is hashed into
// the key, and compared by `why`. It never holds a host path, a secret or the job count.
using Settings = std::map<std::string, std::string>;
// Trees, by the name under which the step asked for them.
using Inputs = std::map<std::string, Digest>;

// How the steps that a step watches have ended, by their names.
using Statuses = std::map<std::string, Status>;

enum class CacheUse : std::uint8_t {
  normal,
  refresh,  // build steps run again, and replace their results
  bypass,   // build steps run again, and leave their results alone
};

struct Result;

struct StepContext {
  const StepInfo& info;
  const store::Store& store;
  Inputs inputs;
  const Cancellation& cancel;
  unsigned jobs = 1;                    // how many cores it may keep busy
  ByteSink log;                         // safe from several threads
  std::function<void(EventBody)> emit;  // safe from several threads
  Digest key;
  bool last_attempt = true;
  bool elsewhere = false;    // it is to run in the cluster, so the files of its inputs may not be here
  std::uint64_t memory = 0;  // what the step asked for
  CacheUse cache_use = CacheUse::normal;  // with `bypass`, it must not see what is in lasting caches
  graph::Budget budget;                   // of the whole run
  bool is_elastic = false;                // it may use all of that, if it shares it fairly
  Statuses watched;

  store::Tree input(const std::string& name) const { return store.read_tree(inputs.at(name)); }
  // Stores the tree, and gives it as the step's output.
  Result result_of(const store::Tree& output, bool changed = true) const;
  // Tells the user something about the step, outside its log.
  void tell(const std::string& text) const { emit(Notice{.step = info.name, .text = text}); }
  // Adds a line of wheelworks' own to the log.
  void note(const std::string& text) const { log(std::string(own_line_mark) + text + "]\n"); }
  // The same after a script's output, whose last line may not have ended.
  void note_after_output(const std::string& text) const {
    log('\n' + std::string(own_line_mark) + text + "]\n");
  }
};

// What an operation throws in place of a plain cancellation, if the reports can use what it has made so far.
struct CutShort : Error {
  explicit CutShort(const Digest& tree) : Error(Fault::cancelled, "cancelled"), output(tree) {}
  Digest output;
};

struct Result {
  Digest output;                   // a tree in the store; meaningless with a failure
  std::optional<Failure> failure;  // a failed script is a value; any other fault is thrown
  bool changed = true;             // false if it found its work already done
  bool rescued = false;
  bool skipped = false;    // it declined: there is no output, and what needs it is skipped
  Findings warnings;       // shown in every run that uses the output, also from a cache
  Findings findings;       // what a script's helpers noted, for its operation to judge
  bool reusable = true;    // false keeps this result out of the cache
  double cpu_seconds = 0;  // of the processes that it started
  std::uint64_t peak_memory = 0;
  std::optional<Placement> placement;
  // For an operation that learns by running what it depends on, as a compiler's depfile tells ninja. The
  // result is recorded as if settings() had held `found`, which the next plan's must. It also holds without
  // `unused`.
  Settings found;
  std::vector<std::string> unused;
};

class Operation {
 public:
  virtual ~Operation() = default;
  virtual Settings settings() const = 0;
  virtual Effects effects() const = 0;
  // May depend only on settings() and the inputs.
  virtual Result run(const StepContext& context) const = 0;
};

using OperationPtr = std::shared_ptr<const Operation>;

// An operation that runs in this process. `kind` names it: "unpack".
OperationPtr make_operation(std::string kind, Settings settings,
                            std::function<Result(const StepContext&)> run, Effects effects = {});

}  // namespace ww::engine
