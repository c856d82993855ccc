#include "exec/cluster/node.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <iostream>

#include "core/base/log.h"
#include "core/base/signals.h"
#include "core/base/stop_scope.h"
#include "core/store/results.h"
#include "core/store/trim.h"
#include "exec/script/attempt.h"

namespace ww::cluster {
namespace {

struct Node {
  const store::Store& store;
  remote::SharedCache& shared;
  sandbox::Executor& executor;
  const Cancellation& cancel;
};

// The record spares later jobs a look at each file of an image, and tells trimming that the tree is in use.
bool bring_input(const Node& node, const Digest& tree) {
  const Digest record = Digest::of("whole " + tree.hex());
  if (store::find_result(node.store, record)) return true;
  if (!node.shared.download(tree)) return false;
  store::record_result(node.store, record, tree);
  return true;
}

Reply try_job(const Job& job, const Node& node, const ByteSink& log) {
  MissingInputs missing;
  for (const auto& [name, tree] : job.inputs) {
    if (!bring_input(node, tree)) missing.trees.push_back(tree);
  }
  if (!missing.trees.empty()) return missing;

  fetch::FetcherSettings replaying{.offline = true};
  if (const auto downloads = job.inputs.find(script::downloads_input); downloads != job.inputs.end())
    replaying.mirrors.list.push_back({.place = node.store.checkout(downloads->second)});
  const downloads::World world(node.store, replaying, true, {}, {});
  const engine::StepInfo info{.name = job.step, .recipe = job.recipe, .is_test = job.is_test};
  engine::Result result = script::run_in_sandbox(job.spec,
                                                 {.info = info,
                                                  .store = node.store,
                                                  .inputs = job.inputs,
                                                  .cancel = node.cancel,
                                                  .jobs = job.cpus,
                                                  .log = log,
                                                  .emit = [](const engine::EventBody&) {},
                                                  .key = job.key,
                                                  .last_attempt = job.last_attempt},
                                                 node.executor, &world);
  if (const std::optional<Digest> output = result.failure ? result.failure->output : result.output)
    node.shared.upload(*output, remote::SharedCache::Trust::nothing);
  return result;
}

// Returns MissingInputs or a Result. Faults of the node itself are thrown.
Reply work_on(const Job& job, const Node& node, const ByteSink& log) {
  try {
    return try_job(job, node, log);
  } catch (const Error& error) {
    if (error.fault() != Fault::damaged_cache) throw;
  }
  store::verify_blobs(node.store, node.cancel);
  node.store.check_trees_fully();
  return try_job(job, node, log);
}

// The cache lies on the node's own disk, since home folders are often on the network. Throws if another user
// has taken it.
fs::path default_node_cache(const std::string& node_name) {
  const fs::path own = fmt::format("/var/tmp/wheelworks-{}", ::getuid());
  if (::mkdir(own.c_str(), S_IRWXU) != 0 && errno != EEXIST) throw_errno("create", own.native());
  struct stat status{};
  if (::lstat(own.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) || status.st_uid != ::getuid() ||
      (status.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
    throw Error(Fault::surroundings, own.native() + " is not a folder that only this user can write to",
                "remove it, or choose another with --cluster-cache");
  }
  return own / node_name;
}

// Standard input ends only if the run was killed, and so could not cancel this job.
class RunWatcher {
 public:
  explicit RunWatcher(Cancellation& cancel)
      : thread_([this, &cancel] {
          std::array<pollfd, 2> events{
              {{.fd = STDIN_FILENO, .events = POLLIN}, {.fd = finished_.fd(), .events = POLLIN}}};
          while (::poll(events.data(), events.size(), -1) < 0 && errno == EINTR) {
          }
          if (events[0].revents != 0) cancel.request();
        }) {}
  ~RunWatcher() { finished_.request(); }

 private:
  Cancellation finished_;
  std::jthread thread_;
};

void send_reply(const Reply& reply) {
  static std::mutex one_at_a_time;
  const std::scoped_lock lock(one_at_a_time);
  print(format_reply(reply));
}

Reply do_job(const NodeSettings& settings, const std::string& node_name, Cancellation& cancel) {
  std::string line;
  std::getline(std::cin, line);
  const Job job = parse_job(line);
  const RunWatcher watcher(cancel);
  const StopScope scope(cancel);

  const store::Store store(settings.caches ? *settings.caches / node_name : default_node_cache(node_name),
                           cancel);
  const ByteSink log = [](std::string_view piece) { send_reply(LogPiece{std::string(piece)}); };
  if (!settings.shared_cache) throw Error(Fault::input, "there is no remote cache");
  remote::SharedCache shared(
      store, *settings.shared_cache,
      [&](const std::string& text) { log(fmt::format("{}{}]\n", engine::own_line_mark, text)); }, cancel);
  const auto executor = sandbox::select_executor(settings.engine, store);
  return work_on(job, {.store = store, .shared = shared, .executor = *executor, .cancel = cancel}, log);
}

}  // namespace

int serve_job(const NodeSettings& settings) {
  const std::optional<std::string> node_name = host_variable("SLURMD_NODENAME");
  if (!node_name) {
    throw Error(Fault::input, "this is not a Slurm job",
                "this command is for `wheelworks build --cluster slurm` to start");
  }
  Cancellation cancel;
  const SignalWatcher signals(cancel);
  send_reply(Arrived{.node = *node_name, .job_id = host_variable("SLURM_JOB_ID").value_or("")});
  try {
    const Reply reply = do_job(settings, *node_name, cancel);
    // Slurm signals every process of a job that it ends, so a failure may be no more than that.
    const auto* result = std::get_if<engine::Result>(&reply);
    if (result != nullptr && result->failure) cancel.wait_for(Seconds(0.1));
    cancel.check();
    send_reply(reply);
    return result != nullptr && !result->failure ? 0 : 1;
  } catch (const std::exception&) {
    Error error = current_error();
    // Without a reply, the run relies on what Slurm says of the job.
    if (cancel.requested()) return 1;
    error.add_context("on " + *node_name);
    engine::Failure failure = engine::Failure::from(error);
    if (failure.fault == Fault::damaged_cache) failure.fault = Fault::surroundings;
    send_reply(engine::Result{.failure = failure});
    return exit_code_for(failure.fault);
  }
}

}  // namespace ww::cluster
