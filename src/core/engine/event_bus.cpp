#include "core/engine/event_bus.h"

namespace ww::engine {
namespace {

// Names and pins come from the recipe and the lock, and must stay exact.
void mask_texts(EventBody& body, const SecretMask& mask) {
  const auto hide = [&](auto&... texts) { ((texts = mask.apply(texts)), ...); };
  const auto hide_failure = [&](std::optional<Failure>& failure) {
    if (failure) hide(failure->message, failure->hint, failure->guard_line);
  };
  if (auto* event = std::get_if<AttemptFailed>(&body))
    hide(event->failure.message, event->failure.hint, event->failure.guard_line);
  if (auto* event = std::get_if<StepFinished>(&body)) hide_failure(event->outcome.failure);
  if (auto* event = std::get_if<LocationFailed>(&body)) hide(event->file, event->location, event->reason);
  if (auto* event = std::get_if<Notice>(&body)) hide(event->text, event->subject);
  if (auto* event = std::get_if<FileDelivered>(&body)) hide(event->path);
  if (auto* event = std::get_if<RunFinished>(&body)) hide_failure(event->failure);
}

}  // namespace

void EventBus::emit(EventBody body) {
  const std::scoped_lock guard(mutex_);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - started_;
  if (!mask_.empty()) mask_texts(body, mask_);
  sink_.on_event({.at = elapsed.count(), .body = std::move(body)});
}

void EventBus::add_secrets(const std::set<std::string>& names) {
  const std::scoped_lock guard(mutex_);
  const std::size_t known = secret_names_.size();
  secret_names_.insert(names.begin(), names.end());
  if (secret_names_.size() != known) mask_ = SecretMask::of_variables(secret_names_);
}

SecretMask EventBus::mask() const {
  const std::scoped_lock guard(mutex_);
  return mask_;
}

}  // namespace ww::engine
