// Stops long work that is too deep to be handed a Cancellation: hashing, copying, inflating and removing.
#pragma once

#include <atomic>
#include <chrono>
#include <optional>

#include "core/base/cancellation.h"

namespace ww {

// While it lives, such work on this thread ends once `cancel` is requested or `limit` has passed, or an
// enclosing scope says so. parallel_for() carries it to its threads.
class StopScope {
 public:
  explicit StopScope(const Cancellation& cancel, std::optional<Seconds> limit = std::nullopt);
  // Joins a scope of another thread, which must outlive this one. It may be null.
  explicit StopScope(const StopScope* outer);
  ~StopScope();

  static const StopScope* current();
  // Throws Fault::cancelled if this thread is to stop.
  static void check();
  // The same for cleaning up, which gets one more second.
  static void check_while_tidying();

 private:
  using Clock = std::chrono::steady_clock;

  // Of this thread's scopes, the outermost that says to stop.
  static const StopScope* stopping();

  const StopScope* outer_;
  const StopScope* replaced_;
  const Cancellation* cancel_ = nullptr;
  std::optional<Clock::time_point> deadline_;
  mutable std::atomic<Clock::time_point> tidying_since_{};
};

}  // namespace ww
