// The only place that starts processes. Arguments are arrays: no shell is ever implied.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/base/cancellation.h"
#include "core/base/file.h"

namespace ww {

using Environment = std::map<std::string, std::string>;

Environment host_environment();
// An empty variable counts as unset.
std::optional<std::string> host_variable(const std::string& name);
// Looks along the host's PATH.
std::optional<fs::path> find_program(const std::string& name);

// Becomes readable when the process has exited. Empty before Linux 5.3.
Fd watch_for_exit(pid_t pid);

struct ProcessSpec {
  std::vector<std::string> argv;
  Environment env = host_environment();
  fs::path cwd;                       // ours when empty
  ByteSink output;                    // dropped when empty
  ByteSink error_output;              // joins `output` when empty
  std::map<int, int> fds;             // its descriptor -> ours; standard input is otherwise /dev/null
  std::map<int, std::string> inputs;  // its descriptor -> the content of a file in memory that it gets there
  bool interactive = false;           // shares our terminal and process group
  std::optional<Seconds> timeout;
  std::optional<Seconds> idle_timeout;  // the longest time without output
  Seconds grace{1.0};                   // between being asked to stop and being killed
  const Cancellation* cancel = &Cancellation::never();
};

struct ProcessResult {
  enum class Ending : std::uint8_t { by_itself, timed_out, stalled, cancelled };

  Ending ending = Ending::by_itself;
  int exit_code = 0;  // 128 + signal when a signal ended it
  int signal = 0;
  Seconds cpu_time{};
  std::uint64_t peak_memory = 0;  // bytes, of its largest process

  bool succeeded() const { return ending == Ending::by_itself && exit_code == 0; }
};

// Returns when the process has exited, even if a child of it keeps the pipes open; what is left of its
// process group is then killed. Throws only if it cannot be started, or if a sink throws.
ProcessResult run_process(const ProcessSpec& spec);

struct CapturedProcess : ProcessResult {
  std::string output;
  std::string error_output;
};

// For helpers whose output is small, or goes to `spec.output`. Throws Fault::cancelled if it was cancelled.
CapturedProcess capture_process(ProcessSpec spec);

}  // namespace ww
