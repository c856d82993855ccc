// Threads that act when some time has passed.
#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <thread>

#include "core/base/cancellation.h"
#include "core/base/signals.h"

namespace ww::run {

// Calls a function on a thread of its own once some time has passed.
class Alarm {
 public:
  // Without a delay it never rings, and starts no thread. Create it after the SignalWatcher.
  Alarm(std::optional<Seconds> delay, std::function<void()> ring) : delay_(delay) {
    if (!delay) return;
    thread_ = std::thread([this, delay = *delay, ring = std::move(ring)] {
      if (stopped_.wait_for(delay)) return;
      has_rung_ = true;
      ring();
    });
  }
  Alarm(const Alarm&) = delete;
  Alarm& operator=(const Alarm&) = delete;
  ~Alarm() { stop(); }

  // If it is ringing, this waits for the function to return. has_rung() then no longer changes.
  void stop() {
    stopped_.request();
    if (thread_.joinable()) thread_.join();
  }
  bool has_rung() const { return has_rung_; }
  // Until it rings or would have, with `extra` added. It may be negative.
  std::optional<Seconds> time_left(Seconds extra = {}) const {
    if (!delay_) return std::nullopt;
    return *delay_ + extra - (std::chrono::steady_clock::now() - started_);
  }

 private:
  std::optional<Seconds> delay_;
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  std::atomic<bool> has_rung_ = false;
  Cancellation stopped_;
  std::thread thread_;
};

// A Deadline stops the work that follows a run. The run's own Cancellation will not do, since --fail-fast may
// have requested it.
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
