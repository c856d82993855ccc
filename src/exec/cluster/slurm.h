// Runs one command as a Slurm job.
//
// Each job is one `srun`, which streams its output and is told when the job starts or its node fails. So
// only a job that waits is polled, and a lost node's log is still here.
#pragma once

#include <mutex>
#include <set>
#include <thread>

#include "core/base/lists.h"
#include "core/base/process.h"

namespace ww::cluster {

// Asks Slurm why a job waits. srun says only that it does, and goes on waiting for a job that can never
// start.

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

// A setting that may differ by architecture. The key "" holds the value for all others.
struct PerArchitecture {
  std::map<std::string, std::string> values;

  // Empty if there is none.
  std::string of(const std::string& architecture) const {
    return value_or(values, architecture, value_or(values, ""));
  }
};

struct SlurmSettings {
  PerArchitecture partition;
  PerArchitecture account;
  std::vector<std::string> options;  // more words for srun
  Environment env;
  std::function<std::set<std::string>()>
      secret_names;  // to leave out of `env`; more are learnt as the plan grows
};

// What one job asks of Slurm.
struct JobRequest {
  std::string name;
  std::string architecture;
  unsigned cpus = 1;
  std::uint64_t memory = 0;  // the partition's default when 0
  std::optional<Seconds> time_limit;
  std::vector<std::string> avoided_nodes;
  std::vector<std::string> argv;
};

std::vector<std::string> srun_command(const SlurmSettings& settings, const JobRequest& request);

// Why a job ended without finishing its work.
enum class JobLoss : std::uint8_t { unknown, node_failed, preempted, time_limit, out_of_memory, cancelled };

JobLoss job_loss_in(std::string_view messages);
// The node that srun's messages blame, or nothing.
std::string failed_node_in(std::string_view messages);

class Slurm {
 public:
  // Throws Fault::surroundings if there is no srun.
  explicit Slurm(SlurmSettings settings);

  // The job reads `input`, and sees the end of its standard input only when this process is gone.
  // Returns what srun and the job wrote to standard error. Safe from several threads.
  // Throws Fault::unreachable for a job that can never start.
  std::string run(const JobRequest& request, std::string_view input, const ByteSink& output,
                  const QueueWatcher::Tell& tell_of_wait, const Cancellation& cancel);

 private:
  void wait_for_turn(const Cancellation& cancel);

  SlurmSettings settings_;
  Queue queue_;
  std::mutex mutex_;
  std::chrono::steady_clock::time_point next_turn_;
};

}  // namespace ww::cluster
