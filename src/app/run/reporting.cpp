#include "app/run/reporting.h"

#include <unistd.h>

#include <algorithm>

#include "app/run/group.h"
#include "core/base/log.h"
#include "core/base/process.h"
#include "core/base/text.h"
#include "reporting/diagnose/printable.h"
#include "reporting/history/history.h"
#include "reporting/report/find_cause.h"
#include "reporting/report/formats.h"
#include "reporting/report/summary.h"

namespace ww::run {
namespace {

bool on_terminal() {
  return ::isatty(STDOUT_FILENO) != 0 && host_variable("TERM").value_or("dumb") != "dumb";
}

// The notes of the last run of the same recipes before `run` that got as far as showing them.
std::vector<engine::Notice> notes_of_last_run(const fs::path& state_dir, const report::Run& run) try {
  const auto path_of = [](const report::RecipeRecord& recipe) { return recipe.info.path; };
  for (const history::RunEntry& entry : history::History::list(state_dir)) {
    if (entry.number >= run.number || entry.has_untold_warnings || entry.result == "superseded" ||
        entry.recipes != join(run.recipe_names(), " "))
      continue;
    const report::Run last = entry.load();
    if (std::ranges::equal(last.recipes, run.recipes, {}, path_of, path_of)) return last.notes;
  }
  return {};
} catch (const Error&) {
  // The warnings are then said again.
  return {};
}

bool is_news(const Request& request, const report::Run& run) {
  // The history cannot judge a run whose recipes could not be read.
  if (!request.only_changes || !run.number || run.recipes.empty()) return run.end.exit_code != 0;
  return std::ranges::any_of(run.recipes,
                             [](const report::RecipeRecord& each) { return !each.change.empty(); });
}

void print_warnings(const Request& request, const report::Run& run) {
  if (!report::has_warnings(run)) return;
  const auto identity = [](const engine::Notice& note) {
    return std::tie(note.step, note.kind, note.subject);
  };
  std::vector<engine::Notice> said;
  std::vector<engine::Notice> unsaid;
  if (request.only_changes && run.number) said = notes_of_last_run(request.state_dir, run);
  for (const engine::Notice& note : run.notes) {
    if (!note.is_warning()) continue;
    // Each one that was said excuses only one, in case two warnings share an identity.
    if (const auto same = std::ranges::find(said, identity(note), identity); same != said.end()) {
      said.erase(same);
    } else {
      unsaid.push_back(note);
    }
  }
  for (const std::string& line : report::warning_lines(run, unsaid))
    print_error(diagnose::printable(line) + "\n");
}

void print_recap(const Request& request, const report::Run& run) {
  if (run.superseded()) {
    print_warnings(request, run);
    print(superseded_line);
    return;
  }
  const bool nothing_ran = run.steps.empty() && run.end.failure;
  if (!nothing_ran && !request.quiet) {
    print(report::format_recap(run, output_style()));
  } else if (!nothing_ran && is_news(request, run)) {
    print(report::format_mail(run, output_style()));
  } else {
    print_warnings(request, run);
  }
  if (run.end.failure && (is_news(request, run) || run.result() != "failure"))
    print_fault({run.end.failure->fault, run.end.failure->message, run.end.failure->hint});
}

}  // namespace

bool shows_output(const Request& request) {
  return !request.quiet && (request.verbose || on_terminal());
}

report::Style output_style() {
  return {.coloured = on_terminal() && !host_variable("NO_COLOR")};
}

int print_fault(const Error& error) {
  print_error(diagnose::printable("wheelworks: " + error.message() + '\n'));
  if (!error.hint().empty()) print_error(diagnose::printable("hint: " + error.hint() + '\n'));
  return exit_code_for(error.fault());
}

Reporting::Reporting(const Request& request, const std::vector<std::string>& recipes,
                     history::CommitLister list_commits)
    : request_(request),
      list_commits_(std::move(list_commits)),
      logs_(request.is_build ? request.report_dir : request.cache_dir, recipes) {
  if (!request.quiet)
    progress_.emplace(print, on_terminal() ? STDOUT_FILENO : -1, output_style(), request.verbose);
}

void Reporting::show() {
  std::call_once(shown_, [&] {
    print_recap(request_, recorder_.run());
    if (history_error_) print_fault(*history_error_);
    if (write_error_) print_fault(*write_error_);
  });
}

template <class Event>
void Reporting::react(const Event& event) {
  if constexpr (requires { progress_->show(event); }) {
    if (progress_) progress_->show(event);
  }
  if constexpr (std::is_same_v<Event, engine::StepStarted>) logs_.claim(replace_all(event.step, "/", "."));
}

void Reporting::on_event(const engine::Event& event) try {
  // A run that is given up leaves its steps running.
  if (has_finished_) return;
  recorder_.add(event);
  std::visit([this](const auto& body) { react(body); }, event.body);
} catch (const std::exception&) {
  print_fault({Fault::surroundings, "cannot report: " + current_error().message()});
}

void Reporting::react(const engine::AttemptFailed& event) {
  report::StepRecord& step = recorder_.step(event.step);
  if (!report::was_told_to_stop(event.failure)) step.cause = explain(event.failure, event.log);
  if (progress_) progress_->retrying(step);
}

void Reporting::react(const engine::StepFinished& event) {
  report::StepRecord& step = recorder_.step(event.step);
  if (step.failed()) step.cause = explain(step.outcome.failure.value_or(engine::Failure{}), step.outcome.log);
  if (progress_) progress_->finished(step, recorder_.run().steps.size());
}

void Reporting::react(const engine::RunFinished& /*event*/) {
  report::Run& run = recorder_.run();
  has_finished_ = true;
  was_superseded_ = run.superseded();
  run.report_dir = request_.report_dir;
  for (report::StepRecord& step : run.steps) {
    if (run.result() == "failure" && run.end.failure && run.end.failure->timed_out && step.was_cut_short())
      report::mark_as_hung(step, run.end.failure->message);
  }
  if (request_.is_build) save(run);
  progress_.reset();
}

diagnose::Cause Reporting::explain(const engine::Failure& failure, const std::string& log) {
  if (!diagnoser_) diagnoser_.emplace(request_.rules);
  return report::find_cause(failure, log, *diagnoser_);
}

void Reporting::save(report::Run& run) {
  std::string json;
  try {
    if (!request_.replay) json = history::History(request_.state_dir).record(run, list_commits_);
  } catch (const std::exception&) {
    history::judge_recipes_without_past(run);
    history_error_ = current_error();
    history_error_->add_context("this run is not in the history");
  }
  try {
    report::write_reports(request_.report_dir, run, json.empty() ? report::format_json(run) : json);
  } catch (const std::exception&) {
    write_error_ = current_error();
    write_error_->add_context("the reports were not written");
  }
}

}  // namespace ww::run
