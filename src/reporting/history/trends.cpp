// Gives each step its trend: new, still failing, flaky or fixed.
#include <fmt/core.h>
#include <re2/re2.h>

#include "core/base/text.h"
#include "reporting/history/comparison.h"
#include "reporting/report/find_cause.h"

namespace ww::history {
namespace {

using report::StepRecord;
using report::Trend;

// What earlier runs have left in the database about one step.
struct Standing {
  std::optional<std::int64_t> good_run;
  std::string good_key;
  std::optional<std::int64_t> failing_since;
  std::string signature;
};

struct SinceGoodRun {
  std::vector<Change> changes;
  std::vector<std::string> commits;
};

// The step's key, where that proves that two results came from identical inputs. A key does not cover the
// network, the time limit, or how much memory and disk were free.
std::string comparable_key(const StepRecord& step) {
  const engine::Outcome& outcome = step.outcome;
  // An impure input does no harm here, since what it holds is in the key.
  const std::optional<Digest> key = step.inputs_digest();
  if (!key || outcome.rescued || step.info.meets_world || step.info.is_impure) return {};
  if (step.passed()) return key->hex();
  if (!outcome.failure || outcome.failure->fault != Fault::step ||
      report::was_told_to_stop(*outcome.failure)) {
    return {};
  }
  const std::string kind = step.cause ? step.cause->kind : "";
  return kind == "timeout" || kind == "oom" || kind == "disk" ? "" : key->hex();
}

// An upgraded package that the failure itself names is the likeliest cause.
void suspect_upgrade(diagnose::Cause& cause, const std::vector<Change>& changes) {
  const std::string evidence = replace_all(
      to_lower(cause.text + join(cause.context.lines, "\n") + join(cause.tail.lines, "\n")), "_", "-");
  for (const Change& change : changes) {
    std::string package;
    // The names of pins are keys of report.json, which never change.
    if (!RE2::FullMatch(change.pin, R"(.* requirements.*: (\S+))", &package) ||
        !RE2::PartialMatch(evidence, "\\b" + RE2::QuoteMeta(package) + "\\b"))
      continue;
    cause.hint = join_names(
        {cause.hint,
         fmt::format(
             "{0} went from {1} to {2} since the last good run; the constraint `{0}=={1}` holds it back",
             package, change.before, change.after)},
        "; ");
    return;
  }
}

class TrendJudge {
 public:
  TrendJudge(Database& database, const report::Run& run, std::int64_t number, const RunLoader& load,
             const CommitLister& list_commits)
      : database_(database), run_(run), number_(number), load_(load), list_commits_(list_commits) {}

  void judge(StepRecord& step) {
    const std::string& name = step.info.name;
    const std::string key = comparable_key(step);
    const Standing standing = standing_of(name);
    if (step.passed()) {
      if (!step.trend) step.trend = trend_of_pass(name, key, standing);
      database_.run("REPLACE INTO steps VALUES (?, ?, ?, NULL, NULL)", {name, number_, key});
    } else {
      const std::string signature = step.cause ? report::signature(*step.cause) : "";
      step.trend = trend_of_failure(step, key, signature, standing);
      database_.run(
          "INSERT INTO steps VALUES (?1, NULL, NULL, ?2, ?3) ON CONFLICT (name) DO UPDATE "
          "SET failing_since = coalesce(failing_since, ?2), signature = ?3",
          {name, number_, signature});
    }
    if (!step.ran()) return;
    database_.run("REPLACE INTO executions VALUES (?, ?, ?, ?, ?)",
                  {name, number_, key, step.passed(), step.outcome.seconds});
  }

 private:
  Standing standing_of(const std::string& name) {
    const auto row = database_.first_row(
        "SELECT good_run, good_key, failing_since, signature FROM steps WHERE name = ?", {name});
    if (!row) return {};
    return {row->at(0).integer, row->at(1).text, row->at(2).integer, row->at(3).text};
  }

  std::optional<std::int64_t> last_run_with(const std::string& name, const std::string& key, bool passed,
                                            std::int64_t since) {
    if (key.empty()) return std::nullopt;
    const char* const sql =
        "SELECT max(run) FROM executions WHERE step = ? AND key = ? AND passed = ? AND run >= ?";
    return database_.run(sql, {name, key, passed, since}).at(0)[0].integer;
  }

  std::optional<Trend> trend_of_pass(const std::string& name, const std::string& key,
                                     const Standing& standing) {
    if (!standing.failing_since) return std::nullopt;
    Trend trend{Trend::State::fixed,
                fmt::format("fixed: it had failed since run {}", *standing.failing_since), standing.good_run,
                standing.failing_since};
    if (const auto failed = last_run_with(name, key, false, *standing.failing_since)) {
      trend.state = Trend::State::flaky;
      trend.text = fmt::format("flaky: it passed, but failed with the same inputs in run {}", *failed);
    }
    return trend;
  }

  Trend trend_of_failure(StepRecord& step, const std::string& key, const std::string& signature,
                         const Standing& standing) {
    Trend trend{.last_good_run = standing.good_run,
                .failing_since = standing.failing_since.value_or(number_)};
    const bool same_as_good = !key.empty() && key == standing.good_key;
    if (const auto passed = same_as_good ? standing.good_run : last_run_with(step.info.name, key, true, 0)) {
      trend.state = Trend::State::flaky;
      trend.text = fmt::format("flaky: it passed with the same inputs in run {}", *passed);
      return trend;
    }
    trend.text = "new: ";
    if (standing.failing_since) {
      trend.state = Trend::State::still_failing;
      trend.text = fmt::format("still failing since run {}{}; ", *standing.failing_since,
                               signature == standing.signature ? "" : ", now for another reason");
    }
    if (!standing.good_run) {
      trend.text += "no earlier run passed it";
      return trend;
    }
    const SinceGoodRun& since = changes_since(*standing.good_run, step.info);
    for (const Change& change : since.changes) trend.changes.push_back(change.text);
    if (step.cause) suspect_upgrade(*step.cause, since.changes);
    trend.commits = since.commits;
    const auto bisection =
        database_.first_row("SELECT finding FROM bisections WHERE step = ? AND failing_since = ?",
                            {step.info.name, trend.failing_since.value()});
    if (bisection && signature == standing.signature) trend.bisection = bisection->front().text;
    if (trend.changes.empty() && !key.empty() && !standing.good_key.empty()) {
      trend.changes = {"an input outside the recipe and the lock, which `wheelworks why` names"};
    }
    trend.text +=
        fmt::format("last good run {}{}", *standing.good_run,
                    trend.changes.empty() ? "; no change to the recipe or lock" : ". Changed since:");
    return trend;
  }

  const SinceGoodRun& changes_since(std::int64_t good_run, const engine::StepInfo& step) {
    const std::string& recipe = step.recipe;
    const auto [known, added] =
        changes_.try_emplace({good_run, run_.recipes.size() > 1 ? step.name : step.target});
    if (!added) return known->second;
    try {
      if (const std::optional<report::Run> good = load_(good_run)) {
        known->second.changes = changes_between(*good, run_, recipe);
        for (const engine::StepInfo& other : run_.builds_of_other_recipes(step.name)) {
          for (Change change : changes_between(*good, run_, other.recipe)) {
            change.text = other.recipe + ": " + change.text;
            known->second.changes.push_back(std::move(change));
          }
        }
        if (list_commits_) known->second.commits = list_commits_(*good, run_, step);
      }
    } catch (const Error& error) {
      // One unreadable run must not keep all later ones out of the history.
      known->second.changes = {{"unknown: " + error.message()}};
    }
    return known->second;
  }

  Database& database_;
  const report::Run& run_;
  std::int64_t number_;
  const RunLoader& load_;
  const CommitLister& list_commits_;
  std::map<std::pair<std::int64_t, std::string>, SinceGoodRun> changes_;
};

// Quick pushes cut a healthy step again and again. If it has passed with these very inputs, a cut says
// nothing until it has had twice the time that it needed then. A pass with other inputs proves nothing of
// these.
bool was_cut_early(Database& database, const StepRecord& step, const Digest& key) {
  const std::vector<Row> passes = database.run(
      "SELECT seconds FROM executions WHERE step = ? AND key = ? AND passed ORDER BY run DESC LIMIT 1",
      {step.info.name, key.hex()});
  return !passes.empty() && step.outcome.seconds < 2 * passes.front()[0].real;
}

}  // namespace

void judge_superseded_steps(Database& database, report::Run& run) {
  std::map<std::string, std::string> keys_last_time;
  for (const Row& row : database.run("SELECT name, key FROM superseded_steps"))
    keys_last_time[row[0].text] = row[1].text;
  bool has_hung_step = false;
  for (StepRecord& step : run.steps) {
    const std::string& name = step.info.name;
    const auto last_time = keys_last_time.find(name);
    if (last_time != keys_last_time.end() && (step.passed() || step.failed()))
      database.run("DELETE FROM superseded_steps WHERE name = ?", {name});
    const std::optional<Digest> key = step.inputs_digest();
    if (!run.superseded() || !step.was_cut_short() || !key || was_cut_early(database, step, *key)) continue;
    database.run("REPLACE INTO superseded_steps VALUES (?, ?)", {name, key->hex()});
    if (last_time == keys_last_time.end() || last_time->second != key->hex()) continue;
    report::mark_as_hung(step, "it was superseded twice in a row with the same inputs",
                         "it hangs, or takes longer than the time between two runs");
    has_hung_step = true;
  }
  if (has_hung_step) run.end = {.exit_code = exit_code_for(Fault::step)};
}

void judge_steps(Database& database, report::Run& run, std::int64_t number, const RunLoader& load,
                 const CommitLister& list_commits) {
  TrendJudge judge(database, run, number, load, list_commits);
  for (StepRecord& step : run.steps) {
    if (step.passed() || step.failed()) judge.judge(step);
  }
}

}  // namespace ww::history
