#include "app/run/session.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <mutex>

#include "app/run/aftermath.h"
#include "app/run/group.h"
#include "app/run/local_inputs.h"
#include "app/run/places.h"
#include "app/run/recipes.h"
#include "app/run/replay.h"
#include "app/run/source_commits.h"
#include "core/base/folder.h"
#include "core/base/log.h"
#include "core/base/signals.h"
#include "core/base/units.h"
#include "core/base/version.h"
#include "core/store/trim.h"
#include "model/catalog/additions.h"
#include "model/lock/entries.h"
#include "reporting/report/test_cases.h"

namespace ww::run {
namespace {

engine::EngineSettings settings_from(const Request& request, const Workload& workload,
                                     const fs::path& log_dir, engine::RemoteCache* remote) {
  return {.budget = {.cpus = request.budget.cpus,
                     .memory = request.budget.memory,
                     .slots = request.cluster ? request.cluster->slots : 0},
          .fail_fast = request.fail_fast,
          .worker = {.cache_use = request.no_cache ? engine::CacheUse::refresh : engine::CacheUse::normal,
                     .log_dir = log_dir,
                     .remote = remote,
                     .has_cluster = request.cluster.has_value(),
                     .budget = request.budget,
                     .emits_output = shows_output(request)},
          .recipes = workload.recipe_infos()};
}

std::unique_ptr<remote::SharedCache> open_shared_cache(const Request& request, const store::Store& store,
                                                       const remote::SharedCache::Warn& warn,
                                                       const Cancellation& cancel) {
  if (!request.shared_cache || (request.fetch.offline && !request.shared_cache->is_folder())) return nullptr;
  return std::make_unique<remote::SharedCache>(store, *request.shared_cache, warn, cancel);
}

// It must outlive the run's store, which keeps trimming away.
class CacheKeeper {
 public:
  CacheKeeper(const Request& request, const Cancellation& cancel) : request_(request), cancel_(cancel) {}
  CacheKeeper(const CacheKeeper&) = delete;
  CacheKeeper& operator=(const CacheKeeper&) = delete;

  ~CacheKeeper() {
    if (!is_open || cancel_.requested() || request_.cache_limit == UINT64_MAX) return;
    try {
      const StopScope scope(cancel_);
      // File times lag the clock a little.
      const Seconds age = std::chrono::steady_clock::now() - started_ + Seconds(0.05);
      const auto size = store::keep_within(store::Layout(request_.cache_dir), request_.cache_limit, age);
      if (size && !request_.quiet)
        print_error(fmt::format("note: this run alone needs {} of cache, which is over --cache-limit\n",
                                format_size(*size)));
    } catch (const std::exception& error) {
      if (!cancel_.requested())
        print_error(fmt::format("wheelworks: the cache was not trimmed: {}\n", error.what()));
    }
  }

  bool is_open = false;

 private:
  const Request& request_;
  const Cancellation& cancel_;
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
};

history::CommitLister commit_lister(Workload& workload, const Cancellation& cancel) {
  return [&](const report::Run& before, const report::Run& after, const engine::StepInfo& step) {
    std::vector<std::string> titles;
    if (cancel.requested()) return titles;
    const auto commits =
        SourceCommits(workload.recipes(), step).between(before, after, workload.fetcher(), cancel);
    for (const git::Commit& commit : commits.value_or(std::vector<git::Commit>{}))
      titles.push_back(commit.title());
    return titles;
  };
}

engine::RunStarted describe_start(const Request& request, const std::vector<recipe::Recipe>& recipes) {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return {.unix_millis = std::chrono::duration_cast<std::chrono::milliseconds>(now).count(),
          .version = std::string(program_version()),
          .arguments = request.as_typed,
          .recipes = infos_of(recipes),
          .report_dir = request.report_dir,
          .jobs = request.budget.cpus,
          .date = request.load.date,
          .working_dir = fs::current_path()};
}

engine::RunFinished timed_out(const Request& request, const std::string& hint = {}) {
  const std::string limit = format_duration(request.timeout.value_or(Seconds{}));
  return {
      .exit_code = exit_code_for(Fault::step),
      .failure = engine::Failure{
          .message = "the run timed out: it had not ended after " + limit, .hint = hint, .timed_out = true}};
}

// Reports a run that ends before it has a plan, and tells people. Returns the exit code.
int end_unplanned(const Request& request, const std::vector<recipe::Recipe>& recipes,
                  const engine::RunFinished& end) {
  const std::unique_ptr<Reporting> reporting = start_reporting(request, names_of(recipes));
  engine::EventBus events(*reporting);
  events.emit(describe_start(request, recipes));
  events.emit(end);
  return conclude_build(request, recipes, *reporting);
}

// For a run that a signal or --timeout has stopped before it could plan. Returns the exit code.
int end_while_waiting(const Request& request, const std::vector<recipe::Recipe>& recipes,
                      const SignalWatcher& signals) {
  if (SignalWatcher::received() == SIGUSR1) print(superseded_line());
  if (SignalWatcher::received() != 0) return signals.exit_code();
  hide_places_from_git(request, recipes);
  const std::string hint = "it spent that time waiting for another run of its group, or for the cache";
  return end_unplanned(request, recipes, timed_out(request, hint));
}

// For a fault that keeps a run from starting. `recipes` is empty if the fault is in them. Returns the exit
// code, or throws the fault again if there is no night to report.
int end_with_early_fault(Request request, std::vector<recipe::Recipe> recipes, const Error& fault) {
  if (!request.is_build || request.replay) throw Error(fault);
  if (recipes.empty()) recipes = load_recipes_to_notify(request);
  // An older report must not pass for this run's. Where there is none, the user's folders stay as they are.
  const bool replaces_reports = has_reports_to_replace(request, recipes);
  if (recipes.empty() && !replaces_reports) throw Error(fault);
  const engine::RunFinished end{
      .exit_code = exit_code_for(fault.fault()),
      .failure = engine::Failure{.fault = fault.fault(), .message = fault.message(), .hint = fault.hint()}};
  try {
    std::optional<TempFolder> scratch;
    if (!replaces_reports) request.report_dir = scratch.emplace().path();
    return end_unplanned(request, recipes, end);
  } catch (const Error&) {
    // What keeps the reports from starting, such as a full disk, must not hide the first fault.
    throw Error(fault);
  }
}

// For a build that is past its time and in a wait that cannot be cancelled. `report` may meet the same wait.
[[noreturn]] void abandon_build(const std::function<void()>& report) {
  const auto leave = [] { ::_exit(exit_code_for(Fault::step)); };
  const Alarm last_resort(std::chrono::minutes(6), leave);
  report();
  ::_exit(exit_code_for(Fault::step));
}

// Bisects and tells people, unless a signal has stopped the build. Returns how it ends. Telling takes longer
// than a signal allows, so a run that was superseded calls `forget_signal` first.
engine::RunFinished end_build(const Request& request, const std::vector<recipe::Recipe>& recipes,
                              Reporting& reporting, engine::RunFinished finished, RunGroup& group,
                              const Alarm& time_limit, const std::function<void()>& forget_signal) {
  if (finished.signal != 0) {
    if (reporting.run().end.signal != 0) return finished;
    // The history has made a failure of a superseded run.
    forget_signal();
    finished = reporting.run().end;
  }
  // A newer run is waiting for one that was superseded, and a probe of a step that hangs would hang too.
  if (!reporting.was_superseded()) bisect_new_failure(request, reporting.run(), time_limit.time_left());
  // A newer run ends the bisection, but waits for the telling. Otherwise frequent runs would never tell.
  group.refuse_superseding();
  if (SignalWatcher::received() == SIGUSR1) forget_signal();
  finished.exit_code = conclude_build(request, recipes, reporting);
  return finished;
}

// How long a build that is past its --timeout has to end by itself.
constexpr Seconds time_to_stop(5);

bool is_upgrade(const Request& request) {
  return request.locks.start_afresh || !request.locks.upgraded.empty();
}

}  // namespace

Session::Session(const Request& request, Workload& workload, Reporting& reporting, Cancellation& cancel)
    : request_(request),
      workload_(workload),
      cancel_(cancel),
      events_(reporting),
      remote_(open_shared_cache(
          request, workload.store(), [this](const std::string& text) { note(text); }, cancel)),
      settings_(settings_from(request, workload, reporting.log_dir(), remote_.get())),
      engine_(workload.store(), events_, cancel, settings_) {
  if (!request.cluster) return;
  cluster::SlurmSettings slurm = request.cluster->slurm;
  slurm.secret_names = [&workload] { return engine::secret_names(workload.plan().graph); };
  cluster_ = std::make_unique<cluster::Dispatcher>(std::move(slurm), request.cluster->command, *remote_);
  workload.dispatch_with(std::bind_front(&cluster::Dispatcher::run, cluster_.get()));
}

engine::RunFinished Session::carry_out(const std::function<void(Session&)>& body) {
  engine::RunFinished finished;
  try {
    body(*this);
    if (remote_) remote_->flush();
    finished.exit_code = engine_.exit_code();
    if (finished.exit_code == 0 && second_engine_) finished.exit_code = second_engine_->exit_code();
  } catch (const std::exception&) {
    const Error error = current_error();
    finished.exit_code =
        error.fault() == Fault::cancelled ? engine_.exit_code() : exit_code_for(error.fault());
    if (error.fault() != Fault::cancelled)
      finished.failure = {.fault = error.fault(), .message = error.message(), .hint = error.hint()};
  }
  return finished;
}

Request request_aside(Request request, const report::Run& past) {
  request.is_build = request.verbose = request.fail_fast = request.no_cache = false;
  request.quiet = request.skips_publishing = true;
  request.only.clear();
  request.rerun.clear();
  request.replay.reset();
  request.locks = {.offline = request.locks.offline,
                   .all_platforms = request.locks.all_platforms,
                   .given = locks_of(past)};
  return request;
}

report::Run Session::run_aside(const Request& request, std::vector<recipe::Recipe> recipes,
                               Cancellation& cancel) {
  Workload workload(request, std::move(recipes), cancel);
  const std::unique_ptr<Reporting> reporting = start_reporting(request, names_of(workload.recipes()));
  Session session(request, workload, *reporting, cancel);
  session.events_.emit(describe_start(request, workload.recipes()));
  session.events_.emit(session.carry_out([&](Session&) {
    session.resolve();
    session.run_adding([&] { return workload.goals(); });
  }));
  return reporting->run();
}

int Session::run(const Request& request, const std::function<void(Session&)>& body,
                 const std::function<int(Session&, int)>& afterwards) {
  Cancellation cancel;
  std::optional<SignalWatcher> signals(std::in_place, cancel, superseded_exit_code);
  Alarm time_limit(request.timeout, [&] { cancel.request(); });
  std::vector<recipe::Recipe> recipes;
  std::optional<RunGroup> group;
  CacheKeeper keeper(request, cancel);
  std::optional<Workload> workload;
  std::unique_ptr<Reporting> reporting;
  try {
    // First what can be wrong with the input, so that a bad command supersedes no good run.
    recipes = load_recipes(request);
    if (request.is_build) check_places(request, recipes);
    group.emplace(request, cancel);
    workload.emplace(request, recipes, cancel);
    keeper.is_open = true;
    if (request.is_build) hide_places_from_git(request, recipes);
    reporting = start_reporting(request, names_of(recipes), commit_lister(*workload, cancel));
  } catch (const std::exception&) {
    if (current_error().fault() == Fault::cancelled) return end_while_waiting(request, recipes, *signals);
    return end_with_early_fault(request, recipes, current_error());
  }
  Session session(request, *workload, *reporting, cancel);
  session.time_limit_ = &time_limit;
  session.events_.emit(describe_start(request, recipes));
  std::once_flag reported;
  const auto report_without_pins = [&](const engine::RunFinished& end) {
    std::call_once(reported, [&] { session.events_.emit(end); });
  };
  std::optional<SignalWatcher::LastWords> last_words(std::in_place, *signals, [&] {
    report_without_pins({.exit_code = signals->exit_code(), .signal = SignalWatcher::received()});
    reporting->show();
  });
  Alarm overdue(time_limit.time_left(time_to_stop), [&] {
    abandon_build([&] {
      report_without_pins(timed_out(request));
      conclude_build(request, recipes, *reporting);
    });
  });

  engine::RunFinished finished = session.carry_out(body);
  time_limit.stop();
  overdue.stop();
  if (time_limit.has_rung()) finished = timed_out(request);
  finished.signal = SignalWatcher::received();
  if (finished.signal != 0) finished.exit_code = signals->exit_code();
  std::call_once(reported, [&] {
    session.report_pins();
    report::gather_test_cases(reporting->run(), workload->store(), session.remote_.get(),
                              session.events_.mask());
    session.events_.emit(finished);
  });
  const auto forget_signal = [&] {
    last_words.reset();
    signals.emplace(cancel, superseded_exit_code);
  };
  if (request.is_build)
    finished =
        end_build(request, workload->recipes(), *reporting, finished, *group, time_limit, forget_signal);
  reporting->show();
  if (afterwards && finished.signal == 0) {
    signals->ignore_interrupts();
    const int exit_code = afterwards(session, finished.exit_code);
    return SignalWatcher::received() != 0 ? signals->exit_code() : exit_code;
  }
  return finished.exit_code == 0 && !reporting->wrote_reports() ? exit_code_for(Fault::surroundings)
                                                                : finished.exit_code;
}

bool Session::finish() {
  if (remote_) remote_->flush();
  if (time_limit_ != nullptr) time_limit_->stop();
  const bool has_succeeded = !cancel_.requested() && engine_.exit_code() == 0;
  if (is_upgrade(request_) && has_succeeded) workload_.locks().save_additions();
  if (is_upgrade(request_) && !has_succeeded)
    note("the upgrade failed, so the lock is as it was; the report folder has the pins that it tried");
  return has_succeeded;
}

bool Session::add_what_is_lacking() {
  if (cancel_.requested()) return false;
  bool has_added = false;
  for (const auto& [recipe, lack] : std::exchange(needless_, {})) workload_.drop_package(recipe, lack);
  for (const auto& [recipe, lack] : std::exchange(lacking_, {})) {
    if (const std::optional<catalog::Package> package = workload_.add_package(recipe, lack)) {
      note(fmt::format("{}: added `{}`, and trying again", recipe, package->recipe_line()));
      has_added = true;
    }
  }
  if (has_added) workload_.replan();
  return has_added;
}

bool Session::resolve() {
  const auto run_queries = [&](const planner::Plan& plan, const std::vector<StepId>& queries) {
    const engine::Outcomes outcomes = run_graph(plan.graph, queries);
    std::vector<std::optional<Digest>> outputs;
    outputs.reserve(queries.size());
    for (const StepId query : queries) outputs.push_back(engine::output_of(outcomes, query));
    return outputs;
  };
  workload_.resolve(run_queries);
  while (add_what_is_lacking() || workload_.stop_awaiting_siblings()) workload_.resolve(run_queries);
  return plan().queries.empty();
}

bool Session::resolve_and_save() {
  const bool complete = resolve();
  saves_pins_ = !is_upgrade(request_);
  if (saves_pins_) workload_.locks().save_additions();
  return complete;
}

void Session::note_lacks(const engine::StepInfo& step, const engine::Outcome& outcome) {
  std::set<std::string>& unmended = workload_.locks().answers().at(step.recipe).unmended_steps;
  if (outcome.output) unmended.erase(step.name);
  if (!outcome.failure) return;
  for (const std::string& text : outcome.failure->lacks) {
    const catalog::Lack& lack = lacking_.emplace_back(step.recipe, catalog::Lack::parse(text)).second;
    if (!lack.is_guess) continue;
    unmended.insert(step.name);
    // The step now fails for what it missed before, so the last guess may have been a probe. If it was
    // needed after all, it is guessed a second time, and then stays.
    std::vector<catalog::Lack>& guesses = guesses_[step.name];
    if (!guesses.empty() && std::ranges::count(guesses.back().all_missed, lack.missed) > 0 &&
        guesses.back().package != lack.package &&
        std::ranges::count(guesses, guesses.back().package, &catalog::Lack::package) == 1)
      needless_.emplace_back(step.recipe, guesses.back());
    guesses.push_back(lack);
  }
}

engine::Outcomes Session::run_graph(const engine::Graph& graph, const std::vector<StepId>& goals) {
  engine::Outcomes outcomes = engine_.run(graph, goals);
  for (std::size_t index = 0; index < graph.size(); ++index) {
    const engine::Step& step = graph[index];
    const std::optional<engine::Outcome>& outcome = outcomes[index];
    if (outcome) note_lacks(step.info, *outcome);
    if (outcome && outcome->status == engine::Status::ok && outcome->key &&
        step.operation->effects().network == engine::Network::proxied) {
      pinning_keys_[step.info.recipe][step.info.name] = *outcome->key;
    }
  }
  return outcomes;
}

engine::Outcomes Session::run_steps(const std::vector<StepId>& goals) {
  return run_steps(plan().graph, goals);
}

engine::Outcomes Session::run_adding(const std::function<std::vector<StepId>()>& goals) {
  while (true) {
    const std::vector<StepId> chosen = goals();
    engine::Outcomes outcomes = run_graph(plan().graph, chosen);
    const bool has_added = add_what_is_lacking();
    if (has_added) resolve();
    if (!has_added) engine_.report_unreached(plan().graph, chosen);
    if (saves_pins_) workload_.locks().save_additions();
    if (!has_added) return outcomes;
  }
}

engine::Outcomes Session::run_steps(const engine::Graph& graph, const std::vector<StepId>& goals) {
  engine::Outcomes outcomes = run_graph(graph, goals);
  engine_.report_unreached(graph, goals);
  if (saves_pins_) workload_.locks().save_additions();
  return outcomes;
}

engine::Outcomes Session::run_steps_again(const std::vector<StepId>& goals) {
  engine::EngineSettings settings = settings_;
  settings.worker.cache_use = engine::CacheUse::bypass;
  engine::Engine& engine = second_engine_.emplace(workload_.store(), events_, cancel_, settings);
  engine::Outcomes outcomes = engine.run(plan().graph, goals);
  engine.report_unreached(plan().graph, goals);
  return outcomes;
}

void Session::report_pins() {
  for (const recipe::Recipe& recipe : workload_.recipes()) {
    if (const auto& steps = workload_.locks().answers().at(recipe.name).unmended_steps; !steps.empty())
      note(fmt::format("the lock does not keep what was added for {}, since that did not mend it",
                       *steps.begin()));
    const lock::Lock used = workload_.locks().used(recipe.name);
    engine::InputsPinned pinned{
        .recipe = recipe.name, .lock_text = lock::format_lock(used), .pins = lock::summarize_pins(used)};
    if (const source::CheckoutState checkout = workload_.local_sources().state_of(recipe); checkout.head) {
      pinned.pins["source: commit"] = checkout.recorded_commit();
      pinned.pins["source: subject"] = checkout.head->subject;
    }
    pinned.pins.merge(patch_digests(recipe));
    events_.emit(pinned);
  }
}

}  // namespace ww::run
