#include "app/run/after_build.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>

#include "app/run/aside.h"
#include "app/run/bisect.h"
#include "app/run/replay.h"
#include "app/run/timers.h"
#include "core/base/log.h"
#include "reporting/diagnose/printable.h"
#include "reporting/history/history.h"
#include "reporting/report/folder.h"
#include "reporting/report/formats.h"
#include "reporting/report/summary.h"
#include "steps/release/release.h"

namespace ww::run {
namespace {

// The recipe is cut down, so that nothing that has just failed is needed for telling of it.
recipe::Recipe only_for_notifying(recipe::Recipe recipe) {
  const recipe::Variant whole = recipe.variants.front();
  recipe.variants = {{.label = whole.label,
                      .images = whole.images,
                      .pythons = whole.pythons,
                      .architectures = whole.architectures,
                      .tools = whole.tools}};
  recipe.publish.reset();
  recipe.collection.reset();
  return recipe;
}

// The break may lie in `python` or `tools`. If the script was not reached with them, it is tried without.
report::Run run_notify_script(const Request& request, recipe::Recipe recipe, Cancellation& cancel) {
  const auto has_run_script = [](const report::StepRecord& step) {
    return fs::path(step.info.name).filename() == release::notify_step && (step.passed() || step.failed());
  };
  try {
    report::Run telling = run_aside(request, {recipe}, cancel);
    if (std::ranges::any_of(telling.steps, has_run_script)) return telling;
  } catch (const Error& error) {
    log_debug(error.message());
  }
  recipe.variants.front().pythons.clear();
  recipe.variants.front().tools.clear();
  return run_aside(request, {recipe}, cancel);
}

// For a run that has saved no pins. If the lock cannot be read, the last run that saved some has them.
lock::Lock lock_for_notifying(const Request& build, const recipe::Recipe& recipe) try {
  return lock::load_lock(build.locks.path.value_or(recipe::lock_path_for(recipe.path)));
} catch (const Error&) {
  for (const history::RunEntry& entry : history::History::list(build.state_dir)) {
    const report::Run run = entry.load();
    if (!run.recipe(recipe.name).lock_text.empty()) return lock_of(run, recipe.name);
  }
  return {};
}

// Runs the recipe's `notify`. If that fails, this returns the reason.
std::optional<std::string> notify(const Request& build, const recipe::Recipe& recipe, const report::Run& run,
                                  const report::RecipeRecord& record) try {
  Deadline deadline(std::nullopt);
  Cancellation& cancel = deadline.cancellation();
  Request request = request_aside(build, run);
  request.recipes.clear();
  request.pythons.clear();
  request.architectures.clear();
  if (record.lock_text.empty()) request.locks.given.value()[recipe.name] = lock_for_notifying(build, recipe);
  std::string summary = report::format_mail(run, {});
  if (run.end.failure) summary += diagnose::printable("\n" + run.end.failure->message + "\n");
  request.notification = {
      .change = record.change, .summary = summary, .report_json = report::format_json(run)};
  const report::Run telling = run_notify_script(request, only_for_notifying(recipe), cancel);
  if (telling.end.exit_code == 0 && !cancel.requested()) return std::nullopt;
  const report::StepRecord* failed = step_to_bisect(telling, "");
  if (failed == nullptr)
    return telling.end.failure.value_or(engine::Failure{.message = "it was stopped"}).message;
  return join_names({failed->cause_or_unknown().text, failed->outcome.log}, "\nlog: ");
} catch (const std::exception&) {
  return current_error().message();
}

void note_in_history(const Request& request, const report::Run& run,
                     const std::function<void(history::History&)>& mark) try {
  if (!run.number) return;
  history::History past(request.state_dir);
  mark(past);
} catch (const Error& error) {
  print_error(fmt::format("wheelworks: the next run will repeat this news: {}\n", error.message()));
}

}  // namespace

void bisect_new_failure(Request request, report::Run& run, std::optional<Seconds> time_left) try {
  if (!request.bisect_for || run.result() != "failure" || (time_left && *time_left <= Seconds{})) return;
  request.bisect_for = std::min(*request.bisect_for, time_left.value_or(Seconds::max()));
  const auto step = std::ranges::find_if(run.steps, [&](const report::StepRecord& each) {
    if (!each.fails_the_run() || !each.trend || !each.trend->last_good_run || each.info.meets_world)
      return false;
    // The run that met the failure first may have been killed before it had bisected it.
    const bool is_untold = each.trend->bisection.empty() && run.recipe(each.info.recipe).change == "broke";
    using enum report::Trend::State;
    return each.trend->state == new_failure || (each.trend->state == still_failing && is_untold);
  });
  if (step == run.steps.end()) return;
  const std::string finding = bisect(request, run, *step).finding;
  report::write_reports(request.report_dir, run,
                        history::History(request.state_dir).add_bisection(run, step->info.name, finding));
} catch (const std::exception&) {
  // The failure itself must still be shown.
  run.notes.push_back({.text = "it was not bisected: " + current_error().message()});
}

int conclude_build(const Request& request, const std::vector<recipe::Recipe>& recipes, Reporting& reporting) {
  report::Run& run = reporting.run();
  reporting.show();
  // Nobody reads the output of a job that is being aborted.
  const bool was_shown =
      std::ferror(stdout) == 0 && std::ferror(stderr) == 0 && SignalWatcher::received() == 0;
  if (was_shown && report::has_warnings(run))
    note_in_history(request, run, [&](history::History& past) { past.mark_warnings_told(run); });

  int exit_code = run.end.exit_code;
  for (const report::RecipeRecord& record : run.recipes) {
    if (record.change.empty()) continue;
    const recipe::Recipe& recipe = *std::ranges::find(recipes, record.info.name, &recipe::Recipe::name);
    const bool notifies = recipe.notify && recipe.notify->options.when.holds({});
    const std::optional<std::string> fault = notifies ? notify(request, recipe, run, record) : std::nullopt;
    if (fault) {
      print_error(diagnose::printable(
          fmt::format("wheelworks: {}'s `notify` failed, and the next run will try it again: {}\n",
                      recipe.name, *fault)));
      if (exit_code == 0) exit_code = exit_code_for(Fault::step);
    } else if (notifies || was_shown) {
      note_in_history(request, run, [&](history::History& past) { past.mark_change_told(run, record); });
    }
  }
  return exit_code;
}

}  // namespace ww::run
