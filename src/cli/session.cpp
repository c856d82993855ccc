#include "cli/session.h"

#include <fmt/core.h>

#include <csignal>

#include "base/host.h"
#include "base/signals.h"
#include "base/text.h"
#include "base/units.h"
#include "base/version.h"
#include "cli/cluster_options.h"
#include "cli/last_invocation.h"
#include "cli/remote_options.h"
#include "cli/run_group.h"
#include "recipe/entries.h"

namespace ww::cli {
namespace {

graph::Budget budget_from(const Arguments& arguments) {
  constexpr std::uint64_t most_jobs = 4096;
  graph::Budget budget{.cpus = usable_cores(), .memory = usable_memory(), .slots = cluster_slots(arguments)};
  if (const std::optional<std::string> text = arguments.value("--jobs")) {
    const std::uint64_t jobs = parse_unsigned(*text).value_or(0);
    if (jobs == 0 || jobs > most_jobs)
      throw Error(Fault::input, fmt::format("-j {}: give a number from 1 to {}", *text, most_jobs));
    budget.cpus = static_cast<unsigned>(jobs);
  }
  if (const std::optional<std::string> text = arguments.value("--memory")) {
    budget.memory = parse_size(*text).value_or(0);
    if (budget.memory == 0)
      throw Error(Fault::input, fmt::format("--memory {}: give a size such as 8G", *text));
  }
  return budget;
}

engine::EngineSettings settings_from(const Arguments& arguments, const Workload& workload,
                                     const fs::path& log_dir, engine::RemoteCache* remote) {
  return {.budget = budget_from(arguments),
          .fail_fast = arguments.has("--fail-fast"),
          .worker = {.cache_use =
                         arguments.has("--no-cache") ? engine::CacheUse::refresh : engine::CacheUse::normal,
                     .log_dir = log_dir,
                     .remote = remote,
                     .has_cluster = arguments.has("--cluster")},
          .recipes = workload.recipe_infos()};
}

engine::RunStarted describe_start(const Arguments& arguments, const Workload& workload,
                                  const Reporting& reporting) {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return {.unix_millis = std::chrono::duration_cast<std::chrono::milliseconds>(now).count(),
          .version = std::string(program_version()),
          .arguments = arguments.as_typed,
          .recipes = workload.recipe_infos(),
          .report_dir = reporting.report_dir(),
          .jobs = budget_from(arguments).cpus};
}

int exit_code_for_signal(int signal) {
  return signal == SIGUSR1 ? superseded_exit_code : 128 + signal;
}

}  // namespace

std::vector<Option> session_options() {
  std::vector<Option> options{
      {.name = "--jobs",
       .value_name = "N",
       .help = "How many cores to keep busy (default: all usable)",
       .alias = "-j"},
      {.name = "--memory",
       .value_name = "SIZE",
       .help = "The budget for steps' `memory` (default: all usable)"},
      {.name = "--no-cache", .help = "Run steps again; downloads and images are kept"},
      {.name = "--fail-fast", .help = "Stop everything at the first failure"}};
  for (const std::vector<Option>& more : {workload_options(), group_options()})
    options.insert(options.end(), more.begin(), more.end());
  return options;
}

Session::Session(const Arguments& arguments, Reporting::Kind kind, Workload& workload, Reporting& reporting,
                 Cancellation& cancel)
    : workload_(workload),
      cancel_(cancel),
      events_(reporting),
      remote_(kind == Reporting::Kind::build
                  ? open_remote_cache(
                        arguments, workload.store(), [this](const std::string& text) { note(text); }, cancel)
                  : nullptr),
      cluster_(open_cluster(arguments, remote_.get(),
                            [&workload] { return engine::secret_names(workload.plan().graph); })),
      settings_(settings_from(arguments, workload, reporting.log_dir(), remote_.get())),
      engine_(workload.store(), events_, cancel, settings_) {
  if (cluster_) workload.dispatch_with(std::bind_front(&cluster::Dispatcher::run, cluster_.get()));
}

int Session::run(const Arguments& arguments, Reporting::Kind kind, const std::function<void(Session&)>& body,
                 const std::function<int(Session&, int)>& afterwards) {
  Cancellation cancel;
  const SignalWatcher signals(cancel);
  // First what can be wrong with the input, so that a bad command supersedes no good run.
  budget_from(arguments);
  std::vector<recipe::Recipe> recipes = load_recipes(arguments);
  std::optional<RunGroup> group;
  std::optional<Workload> workload;
  try {
    group.emplace(arguments, cancel);
    workload.emplace(arguments, std::move(recipes),
                     kind == Reporting::Kind::build ? Workload::Delivery::on : Workload::Delivery::off,
                     cancel);
  } catch (const Error& error) {
    if (error.fault() != Fault::cancelled) throw;
    if (signals.received() == SIGUSR1) print(superseded_line());
    return exit_code_for_signal(signals.received());
  }

  Reporting reporting(arguments, kind);
  Session session(arguments, kind, *workload, reporting, cancel);
  session.events_.emit(describe_start(arguments, *workload, reporting));
  engine::RunFinished finished;
  try {
    if (kind == Reporting::Kind::build) remember_invocation(arguments, workload->recipes());
    body(session);
    if (session.remote_) session.remote_->flush();
    finished.exit_code = session.engine_.exit_code();
    if (finished.exit_code == 0 && session.second_engine_)
      finished.exit_code = session.second_engine_->exit_code();
  } catch (const std::exception&) {
    const Error error = current_error();
    finished.exit_code =
        error.fault() == Fault::cancelled ? session.engine_.exit_code() : exit_code_for(error.fault());
    if (error.fault() != Fault::cancelled)
      finished.failure = {.fault = error.fault(), .message = error.message(), .hint = error.hint()};
  }
  finished.signal = signals.received();
  if (finished.signal != 0) finished.exit_code = exit_code_for_signal(finished.signal);
  session.report_pins();
  session.events_.emit(finished);
  if (afterwards && finished.signal == 0) return afterwards(session, finished.exit_code);
  return finished.exit_code == 0 && reporting.write_error() ? exit_code_for(Fault::surroundings)
                                                            : finished.exit_code;
}

bool Session::resolve() {
  workload_.resolve([&](const plan::Plan& plan, const std::vector<plan::StepId>& queries) {
    const engine::Outcomes outcomes = engine_.run(plan.graph, queries);
    std::vector<std::optional<Digest>> outputs;
    outputs.reserve(queries.size());
    for (const plan::StepId query : queries) outputs.push_back(engine::output_of(outcomes, query));
    return outputs;
  });
  return plan().queries.empty();
}

bool Session::resolve_and_save() {
  const bool complete = resolve();
  workload_.locks().save_additions();
  return complete;
}

engine::Outcomes Session::run_steps(const std::vector<plan::StepId>& goals) {
  engine::Outcomes outcomes = engine_.run(plan().graph, goals);
  engine_.report_unreached(plan().graph, goals);
  return outcomes;
}

engine::Outcomes Session::run_steps_again(const std::vector<plan::StepId>& goals) {
  engine::EngineSettings settings = settings_;
  settings.worker.cache_use = engine::CacheUse::bypass;
  engine::Engine& engine = second_engine_.emplace(workload_.store(), events_, cancel_, settings);
  engine::Outcomes outcomes = engine.run(plan().graph, goals);
  engine.report_unreached(plan().graph, goals);
  return outcomes;
}

void Session::report_pins() {
  for (const recipe::Recipe& recipe : workload_.recipes()) {
    const recipe::Lock& used = workload_.locks().used(recipe.name);
    engine::InputsPinned pinned{
        .recipe = recipe.name, .lock_text = recipe::format_lock(used), .pins = recipe::summarize_pins(used)};
    if (const source::CheckoutState checkout = workload_.local_sources().state_of(recipe); checkout.head) {
      pinned.pins["source: commit"] = checkout.recorded_commit();
      pinned.pins["source: subject"] = checkout.head->subject;
    }
    events_.emit(pinned);
  }
}

}  // namespace ww::cli
