#include "core/base/cancellation.h"

#include <poll.h>
#include <sys/eventfd.h>

#include <algorithm>

#include "core/base/error.h"

namespace ww {

Cancellation::Cancellation() : event_(::eventfd(0, EFD_CLOEXEC)) {
  if (!event_) throw_errno("create", "an event descriptor");
}

const Cancellation& Cancellation::never() {
  static const Cancellation instance;
  return instance;
}

void Cancellation::request() {
  if (!requested_.exchange(true)) ::eventfd_write(fd(), 1);
}

void Cancellation::check() const {
  if (requested()) throw Error(Fault::cancelled, "cancelled");
}

bool Cancellation::wait_for(Seconds duration) const {
  const auto deadline = std::chrono::steady_clock::now() + duration;
  while (!requested()) {
    const Seconds left = deadline - std::chrono::steady_clock::now();
    if (left.count() <= 0) break;
    pollfd event{.fd = fd(), .events = POLLIN};
    ::poll(&event, 1, static_cast<int>(std::min(left.count(), 3600.0) * 1000) + 1);
  }
  return requested();
}

}  // namespace ww
