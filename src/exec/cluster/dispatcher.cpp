#include "exec/cluster/dispatcher.h"

#include <fmt/core.h>

#include "core/base/text.h"
#include "core/base/units.h"

namespace ww::cluster {
namespace {

using Trust = remote::SharedCache::Trust;

constexpr int most_submissions = 4;
// The job itself enforces `timeout`. Slurm's limit must also cover bringing an image to a new node.
constexpr std::chrono::minutes time_for_transfers{10};

std::string last_lines(std::string_view messages) {
  constexpr std::size_t most = 6;
  std::vector<std::string> lines = split_lines(trim(messages));
  if (lines.size() > most) lines.erase(lines.begin(), lines.end() - most);
  return join(lines, "\n");
}

// The failure of a job that was lost, or nothing if another submission may fare better.
std::optional<engine::Failure> lasting_failure(std::string_view messages, bool arrived) {
  switch (job_loss_in(messages)) {
    case JobLoss::time_limit:
      return engine::Failure{.message = "the job timed out: it reached Slurm's time limit",
                             .hint = "raise `timeout`, or use a partition that allows more time",
                             .timed_out = true};
    case JobLoss::out_of_memory:
      return engine::Failure{.message = "Slurm ended the job for using too much memory",
                             .hint = "raise the step's `memory`",
                             .topic = Topic::memory};
    case JobLoss::cancelled:
      return engine::Failure{.fault = Fault::surroundings, .message = "the job was cancelled in Slurm"};
    case JobLoss::unknown:
      if (arrived) break;
      return engine::Failure{
          .fault = Fault::unreachable,
          .message = "Slurm did not run the job: " + last_lines(messages),
          .hint = contains(messages, "execve")
                      ? "say where the nodes have wheelworks with --cluster-program"
                      : "check the step's `cpus`, `memory` and `timeout`, and the --cluster options"};
    case JobLoss::node_failed:
    case JobLoss::preempted:
      break;
  }
  return std::nullopt;
}

// All that one submission told.
struct JobReport {
  engine::Placement placement;
  std::optional<MissingInputs> missing;
  std::optional<engine::Result> result;
  std::string messages;  // what srun and the job wrote to standard error
};

JobRequest request_for(const NodeCommand& command, const script::ScriptSpec& spec,
                       const engine::StepContext& context) {
  JobRequest request{.name = context.info.name,
                     .architecture = spec.architecture,
                     .cpus = context.jobs,
                     .memory = context.memory,
                     .argv = command.arguments};
  request.argv.insert(request.argv.begin(), command.program.of(spec.architecture));
  const int scripts = 1 + (spec.rescue.empty() ? 0 : 1) + (spec.always.empty() ? 0 : 1);
  if (spec.timeout) request.time_limit = (*spec.timeout * scripts) + time_for_transfers;
  return request;
}

JobReport submit(Slurm& slurm, const JobRequest& request, const std::string& job,
                 const engine::StepContext& context) {
  const auto submitted = std::chrono::steady_clock::now();
  JobReport told;
  const auto take = [&](Reply reply) {
    if (const auto* piece = std::get_if<LogPiece>(&reply)) context.log(piece->bytes);
    if (const auto* missing = std::get_if<MissingInputs>(&reply)) told.missing = *missing;
    if (const auto* result = std::get_if<engine::Result>(&reply)) told.result = *result;
    if (const auto* arrived = std::get_if<Arrived>(&reply)) {
      const Seconds queued = std::chrono::steady_clock::now() - submitted;
      told.placement = {.node = arrived->node, .job = arrived->job_id, .queued_seconds = queued.count()};
    }
  };
  const auto tell_of_wait = [&](const std::string& id, Seconds waited, const Queue::Pending& pending) {
    context.tell(fmt::format("job {} has waited {} in partition {}: {}", id, format_duration(waited),
                             pending.partitions, pending.reason));
  };
  told.messages = slurm.run(request, job, reply_reader(take, context.log), tell_of_wait, context.cancel);
  return told;
}

std::optional<engine::Result> conclude(remote::SharedCache& shared, const JobReport& told) {
  if (told.missing) {
    for (const Digest& tree : told.missing->trees) shared.upload(tree, Trust::nothing);
    return std::nullopt;
  }
  if (!told.result) {
    const auto failure = lasting_failure(told.messages, !told.placement.node.empty());
    return failure ? std::optional(engine::Result{.failure = failure}) : std::nullopt;
  }
  // A failure stands whether or not its output arrives.
  if (const auto& failure = told.result->failure; failure && failure->output)
    shared.download(*failure->output);
  if (told.result->failure || shared.download(told.result->output)) return told.result;
  return std::nullopt;
}

}  // namespace

engine::Result Dispatcher::run(const script::ScriptSpec& spec, const engine::StepContext& context) {
  for (const auto& [name, tree] : context.inputs) shared_.upload(tree, Trust::sizes);
  const std::string job = format_job({.step = context.info.name,
                                      .recipe = context.info.recipe,
                                      .spec = spec,
                                      .inputs = context.inputs,
                                      .key = context.key,
                                      .cpus = context.jobs,
                                      .last_attempt = context.last_attempt,
                                      .is_test = context.info.is_test});
  JobRequest request = request_for(command_, spec, context);
  double queued = 0;
  for (int submission = 1;; ++submission) {
    JobReport told = submit(slurm_, request, job, context);
    told.placement.queued_seconds = queued += told.placement.queued_seconds;
    const bool was_lost = !told.result && !told.missing;
    if (was_lost) context.log("\n" + told.messages);
    if (std::optional<engine::Result> result = conclude(shared_, told)) {
      if (!told.placement.node.empty()) result->placement = told.placement;
      return *result;
    }

    const std::string node =
        told.placement.node.empty() ? failed_node_in(told.messages) : told.placement.node;
    const bool was_preempted = was_lost && job_loss_in(told.messages) == JobLoss::preempted;
    const char* fate = was_preempted ? "was preempted" : "was lost";
    if (told.missing) fate = "failed, since the remote cache did not give it all of its inputs";
    if (told.result) fate = "failed, since the remote cache did not keep its output";
    const std::string what = fmt::format("its job on {} {}", node.empty() ? "a node" : node, fate);
    if (submission == most_submissions) {
      throw Error(Fault::unreachable, fmt::format("{}, after {} submissions", what, submission),
                  "check the nodes, and that they reach the same remote cache as this host");
    }
    context.tell(what + "; submitting it again");
    // Slurm may take minutes to notice that a node is dead, and would choose it again.
    if (was_lost && !was_preempted && !node.empty()) request.avoided_nodes.push_back(node);
  }
}

}  // namespace ww::cluster
