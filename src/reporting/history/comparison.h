// Compares a run with those before it, and leaves in the database what the next comparison needs.
#pragma once

#include <functional>

#include "reporting/history/database.h"
#include "reporting/report/run.h"

namespace ww::history {

using RunLoader = std::function<std::optional<report::Run>(std::int64_t number)>;

// The titles of the commits of a recipe's source between two runs, as far as they can be had.
using CommitLister = std::function<std::vector<std::string>(
    const report::Run& before, const report::Run& after, const engine::StepInfo& step)>;

// Marks steps as new, still failing, flaky or fixed. One that was blocked or cancelled keeps its standing.
void judge_steps(Database& database, report::Run& run, std::int64_t number, const RunLoader& load,
                 const CommitLister& list_commits);
// Fails each step that has now been superseded twice in a row with the same inputs, and with it the run. A
// cut within the time that the step usually needs does not count.
void judge_superseded_steps(Database& database, report::Run& run);
// Marks the recipes that broke, stay broken in another way, or are fixed, since anyone was last told.
void judge_recipes(Database& database, report::Run& run, std::int64_t number);
// For a run that the history cannot take: each failure counts as a break, since silence would be worse.
void judge_recipes_without_past(report::Run& run);
// Notes a step that was much slower than usual, a wheel that grew, and a mirror that keeps failing.
void note_drift(Database& database, report::Run& run, std::int64_t number);

struct Change {
  std::string text;
  // These are set for a pin that both runs have.
  std::string pin;
  std::string before;
  std::string after;
};

// What a recipe was built from in `after` that differs from `before`: its source first.
std::vector<Change> changes_between(const report::Run& before, const report::Run& after,
                                    const std::string& recipe);

}  // namespace ww::history
