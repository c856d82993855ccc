// Judges whether a recipe as a whole broke, stays broken in another way, or is fixed.
#include <algorithm>
#include <set>

#include "core/base/text.h"
#include "reporting/history/comparison.h"
#include "reporting/report/find_cause.h"

namespace ww::history {
namespace {

using Lines = std::set<std::string>;

Lines lines_of(const std::string& text) {
  const std::vector<std::string> lines = split_lines(text);
  return {lines.begin(), lines.end()};
}

std::string text_of(const Lines& lines) {
  return join({lines.begin(), lines.end()}, "\n");
}

struct RecipeState {
  Lines causes;
  Lines failed;  // steps
  Lines passed;
  // Each failed step's name, alone and with the digest of each of its failed JUnit cases after a space.
  Lines failures;
  bool is_blocked = false;
};

RecipeState state_in(const report::Run& run, const std::string& recipe) {
  RecipeState state;
  for (const report::StepRecord& step : run.steps) {
    if (step.info.recipe != recipe) continue;
    state.is_blocked = state.is_blocked || step.outcome.status == engine::Status::blocked ||
                       step.outcome.status == engine::Status::cancelled;
    if (step.passed()) state.passed.insert(step.info.name);
    if (!step.fails_the_run()) continue;
    state.failed.insert(step.info.name);
    state.failures.insert(step.info.name);
    for (const report::TestCase& each : step.test_cases) {
      using enum report::TestCase::Result;
      if (each.result != failure && each.result != error) continue;
      state.failures.insert(step.info.name + ' ' + Digest::of(each.class_name + ' ' + each.name).short_hex());
    }
    state.causes.insert(report::loose_signature(step.cause_or_unknown()));
  }
  if (!run.end.failure) return state;
  const bool has_passed = !state.passed.empty() && state.failed.empty() && !state.is_blocked;
  const bool has_another_hung = has_passed && run.end.failure->timed_out &&
                                std::ranges::any_of(run.steps, &report::StepRecord::fails_the_run);
  if (!has_another_hung) state.causes.insert(report::loose_signature({.text = run.end.failure->message}));
  return state;
}

// The options by which a run leaves out steps. A whole run has none.
std::string selection_of(const report::Run& run) {
  Lines options;
  for (const std::string option : {"--only", "--python", "--arch", "--shard"}) {
    for (const std::string& value : run.option_values(option)) options.insert(join({option, value}, "="));
  }
  for (const std::string& word : run.arguments) {
    if (word == "--no-test" || word == "--no-publish") options.insert(word);
  }
  return text_of(options);
}

// What the last run that said anything of a recipe has left in the database.
struct LastState {
  std::string causes;
  Lines failed;          // each as failed_line() gives it
  Lines known_failures;  // also those of earlier runs, for steps that have not run since
  std::string untold;
};

// A job may move between workspaces, so it is known by its group and selection as well as by its path.
LastState last_state(Database& database, const engine::RecipeInfo& recipe, const std::string& group,
                     const std::string& selection) {
  const std::vector<Row> rows = database.run(
      "SELECT causes, failed, known_failures, untold FROM recipes "
      "WHERE name = ? AND (path = ? OR (run_group = ? AND selection = ?)) ORDER BY run DESC",
      {recipe.name, recipe.path, group, selection});
  if (rows.empty()) return {};
  const Row& row = rows.front();
  return {row[0].text, lines_of(row[1].text), lines_of(row[2].text), row[3].text};
}

std::string step_of(const std::string& line) {
  return line.substr(0, line.find(' '));
}

// A failed step as it is stored: with the selection of the run in which it failed.
std::string failed_line(const std::string& step, const std::string& selection) {
  return selection.empty() ? step : step + ' ' + Digest::of(selection).short_hex();
}

// The earlier failures of which this run says nothing. A step that is gone from a whole run, or from one with
// the selection in which it failed, is needed no more: a query that the lock now answers is one.
Lines left_open(Lines failed, const RecipeState& now, const std::string& selection, bool is_complete) {
  std::erase_if(failed, [&](const std::string& line) {
    const std::string step = step_of(line);
    const bool is_gone = is_complete && (selection.empty() || line == failed_line(step, selection));
    return now.passed.contains(step) || now.failed.contains(step) || is_gone;
  });
  return failed;
}

// A step that the run did not come to keeps its failures, so that they are no news when it next runs.
Lines known_failures(const LastState& last, const RecipeState& now, const Lines& open) {
  Lines known = now.failures;
  for (const std::string& failure : last.known_failures) {
    if (std::ranges::count(open, step_of(failure), step_of) > 0) known.insert(failure);
  }
  return known;
}

std::string change_between(const LastState& last, const RecipeState& now) {
  const bool has_new_failure = !std::ranges::includes(last.known_failures, now.failures);
  if (text_of(now.causes) == last.causes && !has_new_failure) return last.untold;
  if (now.causes.empty()) return "fixed";
  return last.causes.empty() || last.untold == "broke" ? "broke" : "changed";
}

}  // namespace

void judge_recipes(Database& database, report::Run& run, std::int64_t number) {
  if (run.was_stopped()) return;
  const std::string group = join(run.option_values("--group"), "\n");
  const std::string selection = selection_of(run);
  for (report::RecipeRecord& recipe : run.recipes) {
    const RecipeState now = state_in(run, recipe.info.name);
    const LastState last = last_state(database, recipe.info, group, selection);
    Lines failed = left_open(last.failed, now, selection, !now.is_blocked && !run.end.failure);
    const Lines known = known_failures(last, now, failed);
    const bool is_unproven = now.causes.empty() && (now.is_blocked || !failed.empty());
    if (is_unproven && failed == last.failed) continue;
    for (const std::string& step : now.failed) failed.insert(failed_line(step, selection));
    if (!is_unproven) recipe.change = change_between(last, now);
    database.run(
        "REPLACE INTO recipes (path, name, causes, failed, known_failures, untold, run, run_group, "
        "selection) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        {recipe.info.path, recipe.info.name, is_unproven ? last.causes : text_of(now.causes), text_of(failed),
         text_of(known), is_unproven ? last.untold : recipe.change, number, group, selection});
  }
}

void judge_recipes_without_past(report::Run& run) {
  for (report::RecipeRecord& recipe : run.recipes) {
    const bool is_broken = run.result() == "failure" && !state_in(run, recipe.info.name).causes.empty();
    recipe.change = is_broken ? "broke" : "";
  }
}

}  // namespace ww::history
