// A one-way switch that tells running work to stop. Safe to use from any thread.
#pragma once

#include <atomic>
#include <chrono>

#include "core/base/file.h"

namespace ww {

using Seconds = std::chrono::duration<double>;

class Cancellation {
 public:
  Cancellation();
  // For work that nobody will stop.
  static const Cancellation& never();

  void request();
  bool requested() const { return requested_; }
  // Throws an Error of Fault::cancelled once requested.
  void check() const;
  // Waits for `duration`, or until requested. Returns whether it was requested.
  bool wait_for(Seconds duration) const;
  // Becomes readable once requested, for poll().
  int fd() const { return event_.get(); }

 private:
  std::atomic<bool> requested_ = false;
  Fd event_;
};

}  // namespace ww
