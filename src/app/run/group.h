// Keeps the runs of one group from overlapping.
#pragma once

#include <thread>

#include "app/run/request.h"
#include "core/base/file_lock.h"

namespace ww::run {

constexpr int superseded_exit_code = 4;

// A newer run asks for the group by rewriting a ticket in the state folder. The older one, running or still
// waiting, notices and sends SIGUSR1 to itself. No run signals another: a saved process id may be stale, or
// from another container.
class RunGroup {
 public:
  // Does nothing without --group. Otherwise returns once the group is ours, or throws Fault::cancelled.
  // Create it after the SignalWatcher, and let it outlive the reports.
  RunGroup(const Request& request, const Cancellation& cancel);

  // From now on, a newer run waits for this one to end.
  void refuse_superseding() { watcher_ = {}; }

 private:
  std::optional<FileLock> lock_;
  std::jthread watcher_;
};

// All that a superseded run prints.
inline constexpr const char* superseded_line =
    "wheelworks: this run was superseded by a newer one of its group\n";

}  // namespace ww::run
