// Passes events from any thread to the run's one sink, with the time added and secrets masked.
#pragma once

#include <chrono>
#include <mutex>
#include <set>

#include "core/engine/events.h"
#include "core/engine/secret_mask.h"

namespace ww::engine {

// Stamps events with the time, masks the secrets in them, and hands them to the sink one at a time.
// Safe from any thread.
class EventBus {
 public:
  explicit EventBus(EventSink& sink) : sink_(sink) {}

  void emit(EventBody body);

  // The values of these host variables are masked from now on, whichever step shows them: one may print what
  // another wrote.
  void add_secrets(const std::set<std::string>& names);
  // For what is shown or stored by another way than an event.
  SecretMask mask() const;

 private:
  EventSink& sink_;
  mutable std::mutex mutex_;
  std::set<std::string> secret_names_;
  SecretMask mask_;
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
};

}  // namespace ww::engine
