#include "app/run/reporting.h"

#include <unistd.h>

#include <algorithm>
#include <mutex>
#include "app/run/group.h"
#include "core/base/log.h"
#include "core/base/process.h"
#include "core/base/text.h"
#include "reporting/diagnose/printable.h"
#include "reporting/history/history.h"
#include "reporting/report/find_cause.h"
#include "reporting/report/folder.h"
#include "reporting/report/json.h"
#include "reporting/report/progress.h"
#include "reporting/report/recap.h"
#include "reporting/report/summary.h"

namespace ww::run {
namespace {

bool on_terminal() {
  return ::isatty(STDOUT_FILENO) != 0 && host_variable("TERM").value_or("dumb") != "dumb";
}

void complain(const std::string& message, const std::string& hint) {
  print_error(
      diagnose::printable("wheelworks: " + message + "\n" + (hint.empty() ? "" : "hint: " + hint + "\n")));
}

// The notes of the last run of the same recipes before `run` that got as far as showing them.
std::vector<engine::Notice> notes_of_last_run(const fs::path& state_dir, const report::Run& run) try {
  constexpr std::int64_t most_searched = 200;
  const auto path_of = [](const report::RecipeRecord& recipe) { return recipe.info.path; };
  history::History history(state_dir);
  for (const history::RunEntry& entry : history.list(most_searched)) {
    if (entry.number >= run.number || entry.has_untold_warnings || entry.result == "superseded" ||
        entry.recipes != join(run.recipe_names(), " "))
      continue;
    const std::optional<report::Run> last = history.load(entry.number);
    if (last && std::ranges::equal(last->recipes, run.recipes, {}, path_of, path_of)) return last->notes;
  }
  return {};
} catch (const Error&) {
  // The warnings are then said again.
  return {};
}

}  // namespace

bool shows_output(const Request& request) {
  return !request.quiet && (request.verbose || on_terminal());
}

report::Style output_style() {
  return {.coloured = on_terminal() && !host_variable("NO_COLOR")};
}

namespace {

class Reporter : public Reporting {
 public:
  Reporter(const Request& request, const std::vector<std::string>& recipes,
           history::CommitLister list_commits)
      : request_(request),
        list_commits_(std::move(list_commits)),
        logs_(request.is_build ? request.report_dir : request.cache_dir, recipes) {
    if (!request.quiet)
      progress_.emplace(print, on_terminal() ? STDOUT_FILENO : -1, output_style(), request.verbose);
  }

  const fs::path& log_dir() const override { return logs_.path(); }
  bool wrote_reports() const override { return !write_error_; }
  report::Run& run() override { return recorder_.run(); }

  bool was_superseded() const override { return was_superseded_; }

  void show() override {
    std::call_once(shown_, [&] {
      print_recap(recorder_.run());
      for (const std::optional<Error>& error : {history_error_, write_error_}) {
        if (error) complain(error->message(), error->hint());
      }
    });
  }

  void on_event(const engine::Event& event) override try {
    // A run that is given up leaves its steps running.
    if (has_finished_) return;
    recorder_.add(event);
    std::visit([this](const auto& body) { react(body); }, event.body);
  } catch (const std::exception&) {
    complain("cannot report: " + current_error().message(), {});
  }

 private:
  template <class Event>
  void react(const Event& /*event*/) {}

  void react(const engine::StepStarted& event) {
    if (progress_) progress_->started(event.step);
    logs_.claim(replace_all(event.step, "/", "."));
  }

  void react(const engine::StepProgress& event) {
    if (progress_) progress_->advanced(event);
  }

  void react(const engine::StepOutput& event) {
    if (progress_) progress_->wrote(event);
  }

  void react(const engine::Notice& event) {
    if (progress_) progress_->note(event);
  }

  void react(const engine::AttemptFailed& event) {
    report::StepRecord& step = recorder_.step(event.step);
    if (!report::was_told_to_stop(event.failure)) step.cause = explain(event.failure, event.log);
    if (progress_) progress_->retrying(step);
  }

  void react(const engine::StepFinished& event) {
    report::StepRecord& step = recorder_.step(event.step);
    if (step.failed())
      step.cause = explain(step.outcome.failure.value_or(engine::Failure{}), step.outcome.log);
    if (progress_) progress_->finished(step, recorder_.run().steps.size());
  }

  void react(const engine::RunFinished& /*event*/) {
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

  diagnose::Cause explain(const engine::Failure& failure, const std::string& log) {
    if (!diagnoser_) diagnoser_.emplace(request_.rules);
    return report::find_cause(failure, log, *diagnoser_);
  }

  void save(report::Run& run) {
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

  bool is_news(const report::Run& run) const {
    if (!request_.only_changes || !run.number) return run.end.exit_code != 0;
    return std::ranges::any_of(run.recipes,
                               [](const report::RecipeRecord& each) { return !each.change.empty(); });
  }

  void print_warnings(const report::Run& run) const {
    if (!report::has_warnings(run)) return;
    const auto identity = [](const engine::Notice& note) {
      return std::tie(note.step, note.kind, note.subject);
    };
    std::vector<engine::Notice> said;
    if (request_.only_changes && run.number) said = notes_of_last_run(request_.state_dir, run);
    for (const engine::Notice& note : run.notes) {
      if (!note.is_warning()) continue;
      // Each one that was said excuses only one, in case two warnings share an identity.
      if (const auto same = std::ranges::find(said, identity(note), identity); same != said.end()) {
        said.erase(same);
      } else {
        print_error(diagnose::printable(report::note_line(note)) + "\n");
      }
    }
  }

  void print_recap(const report::Run& run) const {
    if (run.superseded()) {
      print(superseded_line());
      return;
    }
    const bool nothing_ran = run.steps.empty() && run.end.failure;
    if (!nothing_ran && !request_.quiet) {
      print(report::format_recap(run, output_style()));
    } else if (!nothing_ran && is_news(run)) {
      print(report::format_mail(run, output_style()));
    } else {
      print_warnings(run);
    }
    if (run.end.failure && (is_news(run) || run.result() != "failure"))
      complain(run.end.failure->message, run.end.failure->hint);
  }

  const Request& request_;
  history::CommitLister list_commits_;
  std::once_flag shown_;
  bool has_finished_ = false;
  bool was_superseded_ = false;
  report::LogFolder logs_;
  report::RunRecorder recorder_;
  std::optional<report::Progress> progress_;
  std::optional<diagnose::Diagnoser> diagnoser_;
  std::optional<Error> history_error_;
  std::optional<Error> write_error_;
};

}  // namespace

std::unique_ptr<Reporting> start_reporting(const Request& request, const std::vector<std::string>& recipes,
                                           history::CommitLister list_commits) {
  return std::make_unique<Reporter>(request, recipes, std::move(list_commits));
}

}  // namespace ww::run
