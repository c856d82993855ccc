#include "net/fetch/fallback.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "core/base/units.h"

namespace ww::fetch {
namespace {

constexpr Seconds first_wait{0.5};
constexpr Seconds longest_wait{30};
constexpr int most_tries = 100;

}  // namespace

Seconds wait_before_retry(int retry, Seconds asked) {
  std::random_device device;
  const double jitter = std::uniform_real_distribution(0.75, 1.25)(device);
  const Seconds backoff = std::min(first_wait * std::exp2(retry - 1), longest_wait) * jitter;
  return std::max(backoff, std::min(asked, longest_wait));
}

void Fallback::add(std::string location, Try attempt) {
  places_.push_back({.location = std::move(location), .attempt = std::move(attempt)});
}

void Fallback::add_ruled_out(std::string location, std::string reason) {
  places_.push_back({.location = std::move(location),
                     .miss = Miss{.kind = Miss::Kind::unremarkable, .reason = std::move(reason)},
                     .finished = true});
}

bool Fallback::run() {
  while (Candidate* place = next_place()) {
    if (place->not_before > Clock::now()) {
      const Seconds wait = place->not_before - Clock::now();
      if (observer_.note) observer_.note("waiting " + format_duration(wait));
      cancel_.wait_for(wait);
    }
    cancel_.check();
    ++place->tries;
    std::optional<Miss> miss = place->attempt();
    if (observer_.note) observer_.note(fmt::format("{}: {}", place->location, miss ? miss->reason : "ok"));
    if (miss) {
      record(*place, std::move(*miss));
      continue;
    }
    for (Candidate& other : places_) {
      if (&other != place && !other.finished) finish(other);
    }
    return true;
  }
  return false;
}

// Untried places have the earliest time of all, and the first of equals wins.
Fallback::Candidate* Fallback::next_place() {
  Candidate* next = nullptr;
  for (Candidate& place : places_) {
    if (!place.finished && (next == nullptr || place.not_before < next->not_before)) next = &place;
  }
  return next;
}

void Fallback::record(Candidate& place, Miss miss) {
  using enum Miss::Kind;
  if (miss.kind != advanced) ++place.charged;
  const int allowed = miss.kind == once_more ? std::min(retries_, 1) : retries_;
  const bool may_retry = miss.kind != final && miss.kind != unremarkable && retries_ > 0 &&
                         place.charged <= allowed && place.tries < most_tries;
  if (miss.kind == advanced) place.not_before = Clock::now();
  if (miss.kind == transient) {
    const Seconds wait = wait_before_retry(place.charged, miss.retry_after);
    place.not_before = Clock::now() + std::chrono::duration_cast<Clock::duration>(wait);
  }
  place.miss = std::move(miss);
  if (!may_retry) finish(place);
}

void Fallback::finish(Candidate& place) {
  place.finished = true;
  if (!place.miss || place.miss->kind == Miss::Kind::unremarkable) return;
  if (place.tries > 1) place.miss->reason += fmt::format(" (tried {} times)", place.tries);
  rescued_ = true;
  if (observer_.failed) observer_.failed(file_, place.location, place.miss->reason);
}

std::string Fallback::reasons() const {
  std::string text;
  for (const Candidate& place : places_) {
    if (place.miss) text += fmt::format("\n  {}: {}", place.location, place.miss->reason);
  }
  return text;
}

}  // namespace ww::fetch
