// Whether a recipe as a whole broke, stays broken by another cause, or is fixed.
#include <algorithm>
#include <set>

#include <array>
#include "core/base/text.h"
#include "reporting/history/comparison.h"
#include "reporting/report/find_cause.h"

namespace ww::history {
namespace {

struct RecipeState {
  std::set<std::string> causes;
  std::set<std::string> failed;
  std::set<std::string> passed;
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
    state.causes.insert(report::loose_signature(step.cause.value_or(diagnose::Cause{})));
  }
  if (!run.end.failure) return state;
  const bool has_passed = !state.passed.empty() && state.failed.empty() && !state.is_blocked;
  const bool has_another_hung = has_passed && run.end.failure->timed_out &&
                                std::ranges::any_of(run.steps, &report::StepRecord::fails_the_run);
  if (!has_another_hung) state.causes.insert(report::loose_signature({.text = run.end.failure->message}));
  return state;
}

bool is_partial(const report::Run& run) {
  return std::ranges::any_of(run.arguments, [](const std::string& word) {
    return std::ranges::any_of(
        std::array{"--only", "--python", "--arch", "--shard", "--no-test", "--no-publish"},
        [&](const char* option) { return word.starts_with(option); });
  });
}

}  // namespace

void judge_recipes(Database& database, report::Run& run, std::int64_t number) {
  if (run.result() != "success" && run.result() != "failure") return;
  Statement known =
      database.prepare("SELECT causes, failed, untold FROM recipes WHERE path = ? AND name = ?");
  Statement save = database.prepare("REPLACE INTO recipes VALUES (?, ?, ?, ?, ?, ?)");
  for (report::RecipeRecord& recipe : run.recipes) {
    const RecipeState now = state_in(run, recipe.info.name);
    const bool has_past = known.with(recipe.info.path, recipe.info.name).next();
    const std::string before = has_past ? known.text(0) : "";
    const std::string causes = join({now.causes.begin(), now.causes.end()}, "\n");
    // A run that did not come to what had failed says nothing of it.
    const bool saw_all =
        std::ranges::all_of(split_lines(has_past ? known.text(1) : ""),
                            [&](const std::string& step) { return now.passed.contains(step); });
    if (causes.empty() && (now.is_blocked || (!saw_all && (is_partial(run) || run.end.failure)))) continue;
    const std::string untold = has_past ? known.text(2) : "";
    if (causes == before) {
      recipe.change = untold;
    } else if (causes.empty()) {
      recipe.change = "fixed";
    } else {
      recipe.change = before.empty() || untold == "broke" ? "broke" : "changed";
    }
    const std::string failed = join({now.failed.begin(), now.failed.end()}, "\n");
    save.with(recipe.info.path, recipe.info.name, causes, failed, recipe.change, number).run();
  }
}

void judge_recipes_without_past(report::Run& run) {
  for (report::RecipeRecord& recipe : run.recipes) {
    const bool is_broken = run.result() == "failure" && !state_in(run, recipe.info.name).causes.empty();
    recipe.change = is_broken ? "broke" : "";
  }
}

}  // namespace ww::history
