#include "core/base/stop_scope.h"

#include <algorithm>
#include <utility>

#include "core/base/error.h"

namespace ww {
namespace {

thread_local const StopScope* innermost_scope = nullptr;

}  // namespace

StopScope::StopScope(const StopScope* outer)
    : outer_(outer), replaced_(std::exchange(innermost_scope, this)) {}

StopScope::StopScope(const Cancellation& cancel, std::optional<Seconds> limit) : StopScope(current()) {
  cancel_ = &cancel;
  // The clock cannot count much further.
  constexpr Seconds longest = std::chrono::years(100);
  if (limit)
    deadline_ = Clock::now() + std::chrono::duration_cast<Clock::duration>(std::min(*limit, longest));
}

StopScope::~StopScope() {
  innermost_scope = replaced_;
}

const StopScope* StopScope::current() {
  return innermost_scope;
}

const StopScope* StopScope::stopping() {
  const StopScope* found = nullptr;
  for (const StopScope* scope = current(); scope != nullptr; scope = scope->outer_) {
    if ((scope->cancel_ != nullptr && scope->cancel_->requested()) ||
        (scope->deadline_ && Clock::now() > *scope->deadline_))
      found = scope;
  }
  return found;
}

void StopScope::check() {
  if (stopping() != nullptr) throw Error(Fault::cancelled, "cancelled");
}

void StopScope::check_while_tidying() {
  const StopScope* scope = stopping();
  if (scope == nullptr) return;
  Clock::time_point since;
  if (scope->tidying_since_.compare_exchange_strong(since, Clock::now())) return;
  if (Clock::now() - since > std::chrono::seconds(1)) check();
}

}  // namespace ww
