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

// The step's key, where that proves that two results came from identical inputs. It does not cover the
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

class Judge {
 public:
  Judge(Database& database, const report::Run& run, std::int64_t number, const RunLoader& load,
        const CommitLister& list_commits)
      : run_(run),
        number_(number),
        load_(load),
        list_commits_(list_commits),
        bisection_(database.prepare("SELECT finding FROM bisections WHERE step = ? AND failing_since = ?")),
        standing_(database.prepare(
            "SELECT good_run, good_key, failing_since, signature FROM steps WHERE name = ?")),
        same_inputs_(database.prepare(
            "SELECT max(run) FROM executions WHERE step = ? AND key = ? AND passed = ? AND run >= ?")),
        save_execution_(database.prepare("REPLACE INTO executions VALUES (?, ?, ?, ?, ?)")),
        save_pass_(database.prepare("REPLACE INTO steps VALUES (?, ?, ?, NULL, NULL)")),
        save_failure_(
            database.prepare("INSERT INTO steps VALUES (?1, NULL, NULL, ?2, ?3) ON CONFLICT (name) DO UPDATE "
                             "SET failing_since = coalesce(failing_since, ?2), signature = ?3")) {}

  void judge(StepRecord& step) {
    const std::string& name = step.info.name;
    const std::string key = comparable_key(step);
    const Standing standing = standing_of(name);
    if (step.passed()) {
      if (!step.trend) step.trend = trend_of_pass(name, key, standing);
      save_pass_.with(name, number_, key).run();
    } else {
      const std::string signature = step.cause ? report::signature(*step.cause) : "";
      step.trend = trend_of_failure(step, key, signature, standing);
      save_failure_.with(name, number_, signature).run();
    }
    if (step.ran())
      save_execution_.with(name, number_, key, step.passed() ? 1 : 0, step.outcome.seconds).run();
  }

 private:
  Standing standing_of(const std::string& name) {
    if (!standing_.with(name).next()) return {};
    return {standing_.integer_if_set(0), standing_.text(1), standing_.integer_if_set(2), standing_.text(3)};
  }

  std::optional<std::int64_t> last_run_with(const std::string& name, const std::string& key, bool passed,
                                            std::int64_t since) {
    if (key.empty()) return std::nullopt;
    same_inputs_.with(name, key, passed ? 1 : 0, since).next();
    return same_inputs_.integer_if_set(0);
  }

  std::optional<Trend> trend_of_pass(const std::string& name, const std::string& key,
                                     const Standing& standing) {
    if (!standing.failing_since) return std::nullopt;
    Trend trend{"fixed", fmt::format(": it had failed since run {}", *standing.failing_since),
                standing.good_run, standing.failing_since};
    if (const auto failed = last_run_with(name, key, false, *standing.failing_since)) {
      trend.state = "flaky";
      trend.detail = fmt::format(": it passed, but failed with the same inputs in run {}", *failed);
    }
    return trend;
  }

  Trend trend_of_failure(StepRecord& step, const std::string& key, const std::string& signature,
                         const Standing& standing) {
    Trend trend{.last_good_run = standing.good_run,
                .failing_since = standing.failing_since.value_or(number_)};
    const bool same_as_good = !key.empty() && key == standing.good_key;
    if (const auto passed = same_as_good ? standing.good_run : last_run_with(step.info.name, key, true, 0)) {
      trend.state = "flaky";
      trend.detail = fmt::format(": it passed with the same inputs in run {}", *passed);
      return trend;
    }
    trend.state = standing.failing_since ? "still failing" : "new";
    if (standing.failing_since) {
      trend.detail = fmt::format(" since run {}{}", *standing.failing_since,
                                 signature == standing.signature ? "" : ", now for another reason");
    }
    trend.detail += standing.failing_since ? "; " : ": ";
    if (!standing.good_run) {
      trend.detail += "no earlier run passed it";
      return trend;
    }
    const SinceGoodRun& since = changes_since(*standing.good_run, step.info);
    for (const Change& change : since.changes) trend.changes.push_back(change.text);
    if (step.cause) suspect_upgrade(*step.cause, since.changes);
    trend.commits = since.commits;
    if (signature == standing.signature &&
        bisection_.with(step.info.name, trend.failing_since.value_or(0)).next())
      trend.bisection = bisection_.text(0);
    if (trend.changes.empty() && !key.empty() && !standing.good_key.empty()) {
      trend.changes = {"an input outside the recipe and the lock, which `wheelworks why` names"};
    }
    trend.detail +=
        fmt::format("last good run {}{}", *standing.good_run,
                    trend.changes.empty() ? "; no change to the recipe or lock" : ". Changed since:");
    return trend;
  }

  const SinceGoodRun& changes_since(std::int64_t good_run, const engine::StepInfo& step) {
    const std::string& recipe = step.recipe;
    const auto [known, added] = changes_.try_emplace({good_run, recipe + '/' + step.target});
    if (!added) return known->second;
    try {
      if (const std::optional<report::Run> good = load_(good_run)) {
        known->second.changes = changes_between(*good, run_, recipe);
        if (list_commits_) known->second.commits = list_commits_(*good, run_, step);
      }
    } catch (const Error& error) {
      // One unreadable run must not keep all later ones out of the history.
      known->second.changes = {{"unknown: " + error.message()}};
    }
    return known->second;
  }

  const report::Run& run_;
  std::int64_t number_;
  const RunLoader& load_;
  const CommitLister& list_commits_;
  Statement bisection_;
  Statement standing_;
  Statement same_inputs_;
  Statement save_execution_;
  Statement save_pass_;
  Statement save_failure_;
  std::map<std::pair<std::int64_t, std::string>, SinceGoodRun> changes_;
};

// Quick pushes cut a healthy step again and again. That says nothing until it has had twice the time that it
// has needed lately.
bool was_cut_early(Database& database, const StepRecord& step) {
  Statement passes =
      database.prepare("SELECT seconds FROM executions WHERE step = ? AND passed ORDER BY run DESC LIMIT 9");
  double longest = 0;
  for (passes.with(step.info.name); passes.next();) longest = std::max(longest, passes.real(0));
  return step.outcome.seconds < 2 * longest;
}

}  // namespace

void judge_superseded_steps(Database& database, report::Run& run) {
  std::map<std::string, std::string> keys_last_time;
  for (Statement rows = database.prepare("SELECT name, key FROM superseded_steps"); rows.next();)
    keys_last_time[rows.text(0)] = rows.text(1);
  bool has_hung_step = false;
  for (StepRecord& step : run.steps) {
    const std::string& name = step.info.name;
    const auto last_time = keys_last_time.find(name);
    if (last_time != keys_last_time.end() && (step.passed() || step.failed()))
      database.prepare("DELETE FROM superseded_steps WHERE name = ?").with(name).run();
    const std::optional<Digest> key = step.inputs_digest();
    if (!run.superseded() || !step.was_cut_short() || !key || was_cut_early(database, step)) continue;
    database.prepare("REPLACE INTO superseded_steps VALUES (?, ?)").with(name, key->hex()).run();
    if (last_time == keys_last_time.end() || last_time->second != key->hex()) continue;
    report::mark_as_hung(step, "it was superseded twice in a row with the same inputs",
                         "it hangs, or takes longer than the time between two runs");
    has_hung_step = true;
  }
  if (has_hung_step) run.end = {.exit_code = exit_code_for(Fault::step)};
}

void judge_steps(Database& database, report::Run& run, std::int64_t number, const RunLoader& load,
                 const CommitLister& list_commits) {
  Judge judge(database, run, number, load, list_commits);
  for (StepRecord& step : run.steps) {
    if (step.passed() || step.failed()) judge.judge(step);
  }
}

}  // namespace ww::history
