// Asks Slurm why a job waits. srun says only that it does, and goes on waiting for a job that can never
// start.
#pragma once

#include <mutex>
#include <thread>

#include "core/base/process.h"

namespace ww::cluster {

// Whether a job that is pending for this reason, as squeue words it, stays so however idle the cluster gets.
bool never_starts(std::string_view reason);

// This user's pending jobs. One call of squeue serves all that ask within a few seconds.
// Safe from several threads.
class Queue {
 public:
  struct Pending {
    std::string partitions;
    std::string reason;
  };

  explicit Queue(Environment env);

  // Nothing if the job is not pending, or if squeue does not answer.
  std::optional<Pending> find(const std::string& job, const Cancellation& cancel);
  // Cancels the job, unless it has started meanwhile.
  void withdraw(const std::string& job, const Cancellation& cancel) const;

 private:
  Environment env_;
  std::mutex mutex_;
  std::chrono::steady_clock::time_point fresh_until_;
  std::map<std::string, Pending> jobs_;
};

// Asks after one job, ever more rarely, for as long as srun says that it is queued.
class QueueWatcher {
 public:
  // Hears once of each reason for a long wait.
  using Tell = std::function<void(const std::string& job, Seconds waited, const Queue::Pending&)>;

  QueueWatcher(Queue& queue, Tell tell) : queue_(queue), tell_(std::move(tell)) {}
  ~QueueWatcher() { stop_.request(); }

  // Takes all that srun has written to standard error so far.
  void hear(std::string_view messages);
  // Ends the watch. Returns why the job was withdrawn, if it was.
  std::optional<Queue::Pending> finish();

 private:
  void watch(const std::string& job);

  Queue& queue_;
  Tell tell_;
  std::optional<Queue::Pending> hopeless_;
  bool has_started_ = false;
  Cancellation stop_;
  std::jthread thread_;
};

}  // namespace ww::cluster
