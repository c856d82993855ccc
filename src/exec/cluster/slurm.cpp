#include "exec/cluster/slurm.h"

#include <fmt/core.h>
#include <re2/re2.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/base/error.h"
#include "core/base/log.h"
#include "core/base/text.h"
#include "core/base/units.h"

namespace ww::cluster {
namespace {

constexpr Seconds first_pause{2};
constexpr Seconds longest_pause{60};
constexpr Seconds long_wait{10};
constexpr std::chrono::seconds between_listings{3};
constexpr Seconds patience_with_slurm{30};

constexpr std::chrono::milliseconds between_submissions{50};
constexpr std::size_t most_message_bytes = std::size_t{64} << 10U;

// A pipe that is fed from a thread, since it may be smaller than the input, and then held open.
class HeldInput {
 public:
  explicit HeldInput(std::string_view input, Pipe pipe = {})
      : writer_(std::move(pipe.writer), "the job's input"),
        feeder_([this, input] { try_or_log([&] { writer_.write(input); }); }),
        reader_(std::move(pipe.reader)) {}

  int reader() const { return reader_.get(); }

 private:
  File writer_;
  std::jthread feeder_;
  Fd reader_;  // closed first, which frees a feeder that nobody reads from
};

// Inside a job, such as a Jenkins agent's, srun would start steps of that job, with that job's shape.
void leave_enclosing_job(Environment& env) {
  if (!env.contains("SLURM_JOB_ID")) return;
  std::erase_if(env, [](const auto& variable) {
    const std::string& name = variable.first;
    return name.starts_with("SLURM_") && !name.starts_with("SLURM_CONF") && name != "SLURM_JWT";
  });
}

Error never_started(const JobRequest& request, const Queue::Pending& pending) {
  const bool is_time = contains(pending.reason, "Time") || contains(pending.reason, "Wall");
  return {
      Fault::unreachable,
      fmt::format("Slurm can never start the job in partition {}: {}", pending.partitions, pending.reason),
      is_time && request.time_limit
          ? fmt::format("it asks for {}, transfers included; lower the step's `timeout`, or choose another "
                        "--cluster-partition",
                        format_duration(*request.time_limit))
          : "check the step's `cpus`, `memory` and `timeout`, and the --cluster options"};
}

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

std::vector<std::string> srun_command(const SlurmSettings& settings, const JobRequest& request) {
  constexpr std::uint64_t mebibyte = std::uint64_t{1} << 20U;
  std::vector<std::string> argv{"srun", "--nodes=1", "--ntasks=1", "--chdir=/", "--export=ALL", "--mpi=none"};
  const auto add = [&](std::string_view option, const std::string& value) {
    if (!value.empty()) argv.push_back(fmt::format("{}={}", option, value));
  };
  add("--job-name", request.name);
  add("--cpus-per-task", std::to_string(request.cpus));
  if (request.memory != 0) add("--mem", fmt::format("{}M", (request.memory + mebibyte - 1) / mebibyte));
  if (request.time_limit) add("--time", fmt::format("{:.0f}", std::ceil(request.time_limit->count() / 60)));
  add("--partition", settings.partition.of(request.architecture));
  add("--account", settings.account.of(request.architecture));
  add("--exclude", join(request.avoided_nodes, ","));
  append(argv, settings.options);
  append(argv, request.argv);
  return argv;
}

JobLoss job_loss_in(std::string_view messages) {
  // In this order, because Slurm also calls a job that it ends for any of the other reasons cancelled.
  constexpr std::array<std::pair<std::string_view, JobLoss>, 13> signs{
      {{"due to time limit", JobLoss::time_limit},
       {"exceeded its time limit", JobLoss::time_limit},
       {"out of memory", JobLoss::out_of_memory},
       {"oom-kill", JobLoss::out_of_memory},
       {"memory limit", JobLoss::out_of_memory},
       {"due to preemption", JobLoss::preempted},
       {"node failure", JobLoss::node_failed},
       {"failed on node", JobLoss::node_failed},
       {"failed to boot", JobLoss::node_failed},
       {"cancelled at", JobLoss::cancelled},
       {"has been cancelled", JobLoss::cancelled},
       {"has been revoked", JobLoss::cancelled},
       {"force terminated", JobLoss::cancelled}}};
  const std::string text = to_lower(messages);
  for (const auto& [sign, loss] : signs) {
    if (contains(text, sign)) return loss;
  }
  return JobLoss::unknown;
}

std::string failed_node_in(std::string_view messages) {
  for (const std::string_view lead : {"Node failure on ", "failed on node "}) {
    if (const auto parts = split_once(messages, lead))
      return std::string(parts->second.substr(0, parts->second.find_first_of(": \n")));
  }
  return {};
}

Slurm::Slurm(SlurmSettings settings) : settings_(std::move(settings)), queue_(settings_.env) {
  if (!find_program("srun")) {
    throw Error(Fault::surroundings, "--cluster slurm needs srun, which is not on PATH",
                "run it on a host that can submit jobs");
  }
  leave_enclosing_job(settings_.env);
}

void Slurm::wait_for_turn(const Cancellation& cancel) {
  const auto now = std::chrono::steady_clock::now();
  std::unique_lock lock(mutex_);
  const auto turn = std::max(now, next_turn_);
  next_turn_ = turn + between_submissions;
  lock.unlock();
  if (turn > now) cancel.wait_for(turn - now);
  cancel.check();
}

std::string Slurm::run(const JobRequest& request, std::string_view input, const ByteSink& output,
                       const QueueWatcher::Tell& tell_of_wait, const Cancellation& cancel) {
  Environment env = settings_.env;
  for (const std::string& name : settings_.secret_names()) env.erase(name);
  wait_for_turn(cancel);
  const HeldInput held(input);
  QueueWatcher watcher(queue_, tell_of_wait);
  std::string messages;
  const auto keep = [&](std::string_view piece) {
    messages += piece;
    watcher.hear(messages);
    if (messages.size() > most_message_bytes) messages.erase(0, messages.size() - most_message_bytes);
  };
  // Told to stop, srun gives up its job, whether that is queued or running.
  run_process({.argv = srun_command(settings_, request),
               .env = env,
               .output = output,
               .error_output = keep,
               .fds = {{STDIN_FILENO, held.reader()}},
               .grace = std::chrono::seconds(10),
               .cancel = &cancel});
  cancel.check();
  if (const auto hopeless = watcher.finish(); hopeless) throw never_started(request, *hopeless);
  return messages;
}

}  // namespace ww::cluster
