#include "net/http/hosts.h"

namespace ww::http {
namespace {

constexpr Seconds patience_with_refusals{5};
constexpr Seconds patience_with_probe{2};
constexpr std::chrono::milliseconds cancel_check_interval{100};

}  // namespace

Hosts::Visit::Visit(Hosts& hosts, const std::string& origin, const Cancellation& cancel) : hosts_(hosts) {
  std::unique_lock lock(hosts_.mutex_);
  host_ = &hosts_.hosts_[origin];
  const auto arrived = std::chrono::steady_clock::now();
  while (host_->probing && std::chrono::steady_clock::now() - arrived < patience_with_probe) {
    cancel.check();
    hosts_.changed_.wait_for(lock, cancel_check_interval);
  }
  given_up_ = host_->given_up;
  is_probe_ = !host_->answered && !host_->probing && given_up_.empty();
  if (is_probe_) host_->probing = true;
  started_ = std::chrono::steady_clock::now();
}

Hosts::Visit::~Visit() {
  const std::scoped_lock lock(hosts_.mutex_);
  end_probe();
}

bool Hosts::Visit::was_given_up_meanwhile() {
  const std::scoped_lock lock(hosts_.mutex_);
  given_up_ = host_->given_up;
  return !given_up_.empty();
}

void Hosts::Visit::answered() {
  const std::scoped_lock lock(hosts_.mutex_);
  *host_ = {.answered = true};
  end_probe();
}

void Hosts::Visit::unanswered(const std::string& reason, bool timed_out) {
  const std::scoped_lock lock(hosts_.mutex_);
  const auto since = host_->failing_since.value_or(started_);
  host_->failing_since = since;
  const bool hopeless = timed_out ? ++host_->timeouts > (host_->answered ? 1 : 0)
                                  : std::chrono::steady_clock::now() - since > patience_with_refusals;
  if (hopeless) given_up_ = host_->given_up = reason;
  end_probe();
}

void Hosts::Visit::end_probe() {
  if (!std::exchange(is_probe_, false)) return;
  host_->probing = false;
  hosts_.changed_.notify_all();
}

}  // namespace ww::http
