#include "app/run/supervise.h"

#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <mutex>

#include "app/run/after_build.h"
#include "app/run/group.h"
#include "app/run/hold_back.h"
#include "app/run/output_folders.h"
#include "app/run/recipes.h"
#include "app/run/release_rows.h"
#include "app/run/replay.h"
#include "app/run/source_commits.h"
#include "core/base/folder.h"
#include "core/base/lists.h"
#include "core/base/log.h"
#include "core/base/signals.h"
#include "core/base/units.h"
#include "core/store/trim.h"
#include "reporting/report/test_cases.h"

namespace ww::run {
namespace {

// Trims the cache when a run ends. This must outlive the run's store, since a cache in use is not trimmed.
class CacheTrimmer {
 public:
  CacheTrimmer(const Request& request, const Cancellation& cancel) : request_(request), cancel_(cancel) {}
  CacheTrimmer(const CacheTrimmer&) = delete;
  CacheTrimmer& operator=(const CacheTrimmer&) = delete;

  ~CacheTrimmer() {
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
    if (cancel.requested()) return std::vector<std::string>{};
    std::vector<std::string> titles;
    std::vector<engine::StepInfo> sources{step};
    append(sources, after.builds_of_other_recipes(step.name));
    for (const engine::StepInfo& each : sources) {
      const auto commits =
          SourceCommits::of_step(workload.recipes(), each).between(before, after, workload.fetcher(), cancel);
      append(titles, transformed(commits.value_or(std::vector<git::Commit>{}), &git::Commit::title));
    }
    return titles;
  };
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
  Reporting reporting(request, names_of(recipes));
  engine::EventBus events(reporting);
  events.emit(describe_start(request, recipes));
  for (const recipe::Recipe& recipe : recipes) emit_warnings_about(recipe, events);
  events.emit(end);
  return conclude_build(request, recipes, reporting);
}

// Ends a run that a signal or --timeout has stopped before it could plan. Returns the exit code.
int end_while_waiting(const Request& request, const std::vector<recipe::Recipe>& recipes,
                      const SignalWatcher& signals) {
  if (SignalWatcher::received() == SIGUSR1) print(superseded_line);
  if (SignalWatcher::received() != 0) return signals.exit_code();
  hide_output_folders_from_git(request, recipes);
  const std::string hint = std::string("it spent that time ") +
                           (request.holds_back ? "on the trials of --hold-back, or " : "") +
                           "waiting for another run of its group, or for the cache";
  return end_unplanned(request, recipes, timed_out(request, hint));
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

// Also a run that has failed may have delivered some wheels.
void save_statements(Session& session, const report::Run& run, engine::RunFinished& finished) try {
  session.statements().save(run.files);
} catch (const std::exception&) {
  Error error = current_error();
  error.add_context("the statements were not written");
  if (finished.exit_code == 0)
    finished = {.exit_code = exit_code_for(error.fault()), .failure = engine::Failure::from(error)};
}

void report_end(Session& session, report::Run& run, const engine::RunFinished& finished) {
  session.report_pins();
  if (session.request().is_build) list_release(run, session.plan(), session.workload().store());
  if (const auto& comparison = session.workload().comparison()) run.differences = comparison->differences;
  report::gather_test_cases(run, session.workload().store(), session.shared_cache(), session.events().mask());
  session.events().emit(finished);
}

// How long a build that is past its --timeout has to end by itself.
constexpr Seconds time_to_stop(5);

}  // namespace

int end_with_early_fault(Request request, std::vector<recipe::Recipe> recipes, const Error& fault) {
  if (!request.is_build || request.replay) throw Error(fault);
  if (recipes.empty()) recipes = load_recipes_to_notify(request);
  // An older report must not pass for this run's. Where there is none, the user's folders stay as they are.
  const bool replaces_reports = has_reports_to_replace(request, recipes);
  if (recipes.empty() && !replaces_reports) throw Error(fault);
  const engine::RunFinished end{.exit_code = exit_code_for(fault.fault()),
                                .failure = engine::Failure::from(fault)};
  try {
    std::optional<TempFolder> scratch;
    if (!replaces_reports) request.report_dir = scratch.emplace().path();
    return end_unplanned(request, recipes, end);
  } catch (const Error&) {
    // What keeps the reports from starting, such as a full disk, must not hide the first fault.
    throw Error(fault);
  }
}

int supervise(Request request, const std::function<void(Session&)>& body,
              const std::function<int(Session&, int)>& afterwards) {
  Cancellation cancel;
  std::optional<SignalWatcher> signals(std::in_place, cancel, superseded_exit_code);
  Alarm time_limit(request.timeout, [&] { cancel.request(); });
  std::vector<recipe::Recipe> recipes;
  std::optional<RunGroup> group;
  CacheTrimmer trimmer(request, cancel);
  std::optional<Workload> workload;
  std::optional<Reporting> reporting;
  PartialUpgrade upgrade;
  try {
    // The input is checked first, so that a bad command supersedes no good run.
    recipes = load_recipes(request);
    if (request.is_build) check_output_folders(request, recipes);
    group.emplace(request, cancel);
    if (request.holds_back) upgrade = find_passing_upgrade(request, recipes, cancel);
    request.locks.tried = upgrade.locks;
    workload.emplace(request, recipes, cancel);
    trimmer.is_open = true;
    if (request.is_build) hide_output_folders_from_git(request, recipes);
    reporting.emplace(request, names_of(recipes), commit_lister(*workload, cancel));
  } catch (const std::exception&) {
    if (current_error().fault() == Fault::cancelled) return end_while_waiting(request, recipes, *signals);
    return end_with_early_fault(request, recipes, current_error());
  }
  Session session(request, *workload, *reporting, cancel, &time_limit);
  session.events().emit(describe_start(request, recipes));
  for (const engine::Finding& warning : upgrade.warnings) session.warn(warning);
  std::once_flag reported;
  const auto report_without_pins = [&](const engine::RunFinished& end) {
    std::call_once(reported, [&] { session.events().emit(end); });
  };
  std::optional<SignalWatcher::LastWords> last_words(std::in_place, *signals, [&] {
    report_without_pins({.exit_code = signals->exit_code(), .signal = SignalWatcher::received()});
    reporting->show();
  });
  // This ends a build that is in a wait that cannot be cancelled. Its reports may meet the same wait.
  Alarm overdue(time_limit.time_left(time_to_stop), [&] {
    const auto leave = [] { ::_exit(exit_code_for(Fault::step)); };
    const Alarm last_resort(std::chrono::minutes(6), leave);
    report_without_pins(timed_out(request));
    conclude_build(request, recipes, *reporting);
    leave();
  });

  engine::RunFinished finished = session.carry_out(body);
  if (request.is_build) save_statements(session, reporting->run(), finished);
  time_limit.stop();
  overdue.stop();
  if (time_limit.has_rung()) finished = timed_out(request);
  finished.signal = SignalWatcher::received();
  if (finished.signal != 0) finished.exit_code = signals->exit_code();
  std::call_once(reported, [&] { report_end(session, reporting->run(), finished); });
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

}  // namespace ww::run
