// A Deadline stops the work that follows a run. The run's own Cancellation will not do, since --fail-fast may
// have requested it.
#pragma once

#include <optional>
#include <thread>

#include "core/base/cancellation.h"
#include "core/base/signals.h"

namespace ww::run {

// Requests its cancellation when `limit` has passed, or a SignalWatcher has received a signal.
class Deadline {
 public:
  explicit Deadline(std::optional<Seconds> limit)
      : watcher_([this, limit, started = std::chrono::steady_clock::now()] {
          while (SignalWatcher::received() == 0 &&
                 std::chrono::steady_clock::now() - started < limit.value_or(Seconds::max())) {
            if (cancel_.wait_for(Seconds(0.05))) return;
          }
          cancel_.request();
        }) {}
  Deadline(const Deadline&) = delete;
  Deadline& operator=(const Deadline&) = delete;
  ~Deadline() { cancel_.request(); }

  Cancellation& cancellation() { return cancel_; }

 private:
  Cancellation cancel_;
  std::jthread watcher_;
};

}  // namespace ww::run
