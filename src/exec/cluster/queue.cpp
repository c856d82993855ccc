#include "exec/cluster/queue.h"

#include <fmt/core.h>
#include <re2/re2.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "core/base/error.h"
#include "core/base/log.h"
#include "core/base/text.h"

namespace ww::cluster {
namespace {

constexpr Seconds first_pause{2};
constexpr Seconds longest_pause{60};
constexpr Seconds long_wait{10};
constexpr std::chrono::seconds between_listings{3};
constexpr Seconds patience_with_slurm{30};

}  // namespace

bool never_starts(std::string_view reason) {
  // Limits on one job. Those on a user or a group pass as other jobs end, and nodes that are down come back.
  static const RE2 lasting(
      "Partition(TimeLimit|NodeLimit|Config)|BadConstraints|DependencyNeverSatisfied|MaxMemPerLimit|"
      "(Account|QOS)NotAllowed|QOSMin.*|(QOS|Assoc)Max.*Per(Job|Node)(Limit)?");
  return RE2::FullMatch(reason, lasting);
}

Queue::Queue(Environment env) : env_(std::move(env)) {
  // The user's own defaults could hide a job, or ask before cancelling it.
  std::erase_if(env_, [](const auto& variable) {
    return variable.first.starts_with("SQUEUE_") || variable.first.starts_with("SCANCEL_");
  });
}

std::optional<Queue::Pending> Queue::find(const std::string& job, const Cancellation& cancel) {
  std::unique_lock lock(mutex_);
  if (const auto now = std::chrono::steady_clock::now(); now >= fresh_until_) {
    // Other threads use the last listing meanwhile, so that none waits for a call that it cannot cancel.
    fresh_until_ = now + between_listings;
    lock.unlock();
    const CapturedProcess listing =
        capture_process({.argv = {"squeue", "--noheader", "--all", "--states=PENDING",
                                  fmt::format("--user={}", ::getuid()), "--format=%i|%P|%r"},
                         .env = env_,
                         .timeout = patience_with_slurm,
                         .cancel = &cancel});
    lock.lock();
    jobs_.clear();
    for (const std::string& line : split_lines(listing.output)) {
      const std::vector<std::string> fields = split(line, '|');
      if (fields.size() == 3) jobs_[fields[0]] = {.partitions = fields[1], .reason = fields[2]};
    }
  }
  const auto found = jobs_.find(job);
  return found == jobs_.end() ? std::nullopt : std::optional(found->second);
}

void Queue::withdraw(const std::string& job, const Cancellation& cancel) const {
  capture_process({.argv = {"scancel", "--state=PENDING", job},
                   .env = env_,
                   .timeout = patience_with_slurm,
                   .cancel = &cancel});
}

void QueueWatcher::hear(std::string_view messages) {
  static const RE2 queued(R"(job (\d+) queued and waiting)");
  if (has_started_) return;
  if (contains(messages, "has been allocated resources")) {
    has_started_ = true;
    stop_.request();
  } else if (std::string job; !thread_.joinable() && RE2::PartialMatch(messages, queued, &job)) {
    thread_ = std::jthread([this, job] { watch(job); });
  }
}

std::optional<Queue::Pending> QueueWatcher::finish() {
  stop_.request();
  if (thread_.joinable()) thread_.join();
  return has_started_ ? std::nullopt : hopeless_;
}

void QueueWatcher::watch(const std::string& job) try {
  const auto queued = std::chrono::steady_clock::now();
  std::set<std::string> told;
  for (Seconds pause = first_pause; !stop_.wait_for(pause); pause = std::min(2 * pause, longest_pause)) {
    const std::optional<Queue::Pending> pending = queue_.find(job, stop_);
    if (!pending) continue;
    const Seconds waited = std::chrono::steady_clock::now() - queued;
    // Slurm says this of a new job, until its scheduler has found which limit it is.
    if (pending->reason == "PartitionConfig" && waited < long_wait) continue;
    // With several partitions, the reason is that of whichever Slurm tried last.
    if (never_starts(pending->reason) && !contains(pending->partitions, ",")) {
      hopeless_ = pending;
      queue_.withdraw(job, stop_);
    } else if (waited >= long_wait && told.insert(pending->reason).second) {
      tell_(job, waited, *pending);
    }
  }
} catch (const std::exception&) {
  log_debug(current_error().message());
}

}  // namespace ww::cluster
