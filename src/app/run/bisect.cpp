#include "app/run/bisect.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "app/run/aside.h"
#include "app/run/bisect_search.h"
#include "app/run/recipes.h"
#include "app/run/replay.h"
#include "app/run/source_commits.h"
#include "app/run/timers.h"
#include "core/base/lines.h"
#include "core/base/log.h"
#include "core/base/units.h"
#include "model/lock/differences.h"
#include "reporting/diagnose/printable.h"
#include "reporting/history/history.h"
#include "reporting/report/find_cause.h"

namespace ww::run {
namespace {

using Clock = std::chrono::steady_clock;

// What one probe is built from.
struct Trial {
  std::string title;
  std::string commit;  // empty for the source as it is now
  lock::Lock lock;
  std::string author;  // of a commit that may be blamed
};

// The candidates of one search, by number. Candidate 0 is the failing run's.
struct Candidates {
  std::function<Trial(std::size_t)> trial;
  std::vector<std::vector<std::size_t>> parents;
  std::function<Trial(std::size_t)> trial_before;
};

Trial trial_of(const git::Commit& commit, const lock::Lock& pins) {
  if (commit.id.empty()) return {.title = "an uncommitted change", .lock = pins};
  return {.title = fmt::format("commit {} ({})", commit.id.substr(0, 12), commit.subject),
          .commit = commit.id,
          .lock = pins,
          .author = fmt::format("{} <{}>", commit.author, commit.author_email)};
}

class Bisector {
 public:
  Bisector(const Request& request, const report::Run& good, const report::Run& failing,
           const report::StepRecord& step, Cancellation& cancel)
      : request_(request),
        good_(good),
        failing_(failing),
        step_(step),
        cancel_(cancel),
        recipes_(load_recipes(quietly(request))),
        source_(SourceCommits::of_step(recipes_, step.info)),
        new_pins_(lock_of(failing, step.info.recipe)),
        old_pins_(lock::with_differences(lock_of(good, step.info.recipe), new_pins_, {})),
        upgrades_(lock::differences_between(old_pins_, new_pins_, source_.entry())) {}

  Bisection run() {
    const bool is_dirty = source_.was_dirty_in(failing_);
    const std::string new_commit = is_dirty ? "" : source_.commit_in(failing_);
    const std::string old_commit = source_.commit_in(good_);
    const Verdict again = probe({"the failing run again", new_commit, new_pins_}, true);
    if (again == Verdict::good)
      return {
          .finding =
              "it passes when it is tried again, so it is flaky, or depends on what no commit or pin holds"};
    if (again == Verdict::unclear) return {.finding = "it now fails in another way"};
    if (probe({"the last good run again", old_commit, old_pins_}) != Verdict::good)
      return blame_what_is_left();

    if (old_commit == new_commit) return among_upgrades(new_commit);
    const Verdict with_old_pins =
        upgrades_.empty() ? Verdict::bad : probe({"the new source with the old pins", new_commit, old_pins_});
    if (with_old_pins == Verdict::good) return among_upgrades(new_commit);
    if (with_old_pins == Verdict::bad) return among_commits(old_pins_, is_dirty);
    const bool is_in_pins =
        probe({"the old source with the new pins", old_commit, new_pins_}) == Verdict::bad;
    return is_in_pins ? among_upgrades(old_commit) : among_commits(new_pins_, is_dirty);
  }

  // What is known so far, which is the finding when the time is up.
  const std::string& suspects() const { return suspects_; }

 private:
  static Request quietly(Request request) {
    request.quiet = true;
    return request;
  }

  Verdict probe(const Trial& trial, bool is_forced = false) {
    Request request = request_aside(request_, failing_);
    request.only = {step_.info.name};
    if (is_forced) request.rerun = request.only;
    request.locks.given.value()[step_.info.recipe] = trial.lock;
    std::vector<recipe::Recipe> recipes = recipes_;
    if (!trial.commit.empty()) source_.set_commit(recipes, trial.commit);
    const report::Run run = run_aside(request, std::move(recipes), cancel_);
    cancel_.check();

    const report::StepRecord* tried = run.find_step(step_.info.name);
    const auto signature = [](const report::StepRecord& step) {
      return report::loose_signature(step.cause_or_unknown());
    };
    Verdict verdict = Verdict::unclear;
    if (tried != nullptr && tried->passed()) verdict = Verdict::good;
    if (tried != nullptr && tried->failed() && signature(*tried) == signature(step_)) verdict = Verdict::bad;
    if (!request_.quiet) {
      const report::StepRecord* other = verdict == Verdict::unclear ? step_to_bisect(run, "") : nullptr;
      const std::string cause = other != nullptr ? other->cause_or_unknown().text
                                                 : run.end.failure.value_or(engine::Failure{}).message;
      print(diagnose::printable(fmt::format(
          "{:<8} {}{}\n", std::array{"passes", "fails", "skipped"}.at(static_cast<std::size_t>(verdict)),
          trial.title, verdict == Verdict::unclear ? ": " + first_line(cause) : "")));
    }
    return verdict;
  }

  Bisection blame_what_is_left() const {
    const bool is_edited =
        good_.recipe(step_.info.recipe).info.digest != failing_.recipe(step_.info.recipe).info.digest ||
        good_.option_values("--set") != failing_.option_values("--set");
    const std::string fact =
        fmt::format("the commit and the pins of run {} fail too", good_.number.value_or(0));
    const bool knows_source = !source_.commit_in(good_).empty() && !source_.was_dirty_in(good_);
    if (is_edited && (knows_source || !has_local_files()))
      return {true, "the change to the recipe broke it: " + fact + " with it"};
    return {.finding =
                fact + ", so the cause is in " + (is_edited ? "the recipe or " : "") +
                "a patch or another file that is not taken from the source's commits, or the step is flaky"};
  }

  bool has_local_files() const {
    return std::ranges::any_of(failing_.steps,
                               [](const auto& each) { return each.info.host_use == engine::HostUse::reads; });
  }

  Bisection among_upgrades(const std::string& commit) {
    // Candidate 0 has them all, and each later one has one fewer.
    const std::size_t count = upgrades_.size();
    const auto first = [&](std::size_t taken) {
      return Trial{taken == 0 ? "the old pins" : upgrades_[taken - 1].title, commit,
                   lock::with_differences(
                       old_pins_, new_pins_,
                       {upgrades_.begin(), upgrades_.begin() + static_cast<std::ptrdiff_t>(taken)})};
    };
    Candidates candidates{.trial = [&](std::size_t index) { return first(count - index); },
                          .trial_before = [&](std::size_t index) { return first(count - index - 1); }};
    for (std::size_t index = 1; index <= count; ++index)
      candidates.parents.push_back(index < count ? std::vector{index} : std::vector<std::size_t>{});
    return search(candidates);
  }

  Bisection among_commits(const lock::Lock& pins, bool is_dirty) {
    const store::Store store(request_.cache_dir, cancel_);
    std::optional<std::vector<git::Commit>> found =
        source_.between(good_, failing_, fetch::Fetcher(store, request_.fetch), cancel_);
    if (!found)
      return {.finding =
                  "the source broke it, but its repository does not hold the commits between the two runs"};
    std::vector<git::Commit>& commits = *found;
    if (commits.empty() && !is_dirty)
      return {.finding = "the source broke it by going back to an earlier commit"};
    if (is_dirty) commits.insert(commits.begin(), {.parents = {source_.commit_in(failing_)}});
    Candidates candidates{.trial = [&](std::size_t index) { return trial_of(commits[index], pins); },
                          .trial_before =
                              [&](std::size_t index) {
                                const std::vector<std::string>& parents = commits[index].parents;
                                return Trial{"the commit before it",
                                             parents.empty() ? source_.commit_in(good_) : parents.front(),
                                             pins};
                              }};
    std::map<std::string, std::size_t> places;
    for (const git::Commit& commit : commits) places.emplace(commit.id, places.size());
    for (const git::Commit& commit : commits) {
      std::vector<std::size_t>& parents = candidates.parents.emplace_back();
      for (const std::string& parent : commit.parents) {
        if (places.contains(parent)) parents.push_back(places.at(parent));
      }
    }
    return search(candidates);
  }

  Bisection search(const Candidates& candidates) {
    if (candidates.parents.empty())
      return {
          .finding =
              "neither a commit nor the version of a pin differs from the last good run, so it may be flaky"};
    BisectSearch search(candidates.parents);
    std::size_t probes = 0;
    while (true) {
      const std::vector<std::size_t>& left = search.suspects();
      suspects_ = fmt::format("it is one of {} from {} to {}", left.size(),
                              candidates.trial(left.back()).title, candidates.trial(left.front()).title);
      const std::optional<std::size_t> next = search.next_probe();
      if (!next) break;
      search.tell(*next, probe(candidates.trial(*next)));
      ++probes;
    }
    if (search.suspects().size() > 1)
      return {.finding = suspects_ + ": the others of those fail for another cause"};
    const Trial culprit = candidates.trial(search.suspects().front());
    suspects_ = fmt::format("it seems to be {}, which was not confirmed", culprit.title);
    if (!is_confirmed(culprit, candidates.trial_before(search.suspects().front())))
      return {
          .finding =
              "it is flaky, or broke before the histories parted: a second look did not bear the search out"};
    const std::string finding =
        fmt::format("{} broke it, found in {}", culprit.title, count_of(probes, "probe"));
    return {true, join_names({finding, culprit.author}, "; its author is ")};
  }

  // A search among random results ends somewhere too. So both sides run again: once, or more often if that is
  // quick.
  bool is_confirmed(Trial culprit, const Trial& before) {
    constexpr int most_rounds = 6;
    constexpr Seconds patience(30);
    culprit.title += " again";
    const Clock::time_point started = Clock::now();
    for (int round = 0; round < most_rounds && Clock::now() - started < patience; ++round) {
      if (probe(before, true) != Verdict::good || probe(culprit, true) != Verdict::bad) return false;
    }
    return true;
  }

  const Request& request_;
  const report::Run& good_;
  const report::Run& failing_;
  const report::StepRecord& step_;
  Cancellation& cancel_;
  std::vector<recipe::Recipe> recipes_;
  SourceCommits source_;
  lock::Lock new_pins_;
  lock::Lock old_pins_;
  std::vector<lock::Difference> upgrades_;
  std::string suspects_ = "nothing is known yet";
};

}  // namespace

const report::StepRecord* step_to_bisect(const report::Run& run, const std::string& name) {
  const report::StepRecord* found = nullptr;
  for (const report::StepRecord& step : run.steps) {
    const bool is_named = name.empty() || step.is_named(name);
    if (is_named && step.failed() && (found == nullptr || (step.fails_the_run() && !found->fails_the_run())))
      found = &step;
  }
  return found;
}

Bisection bisect(const Request& request, const report::Run& failing, const report::StepRecord& step) {
  const report::Trend trend = step.trend.value_or(report::Trend{});
  if (trend.state == report::Trend::State::flaky) return {.finding = "it is " + trend.text};
  if (step.info.host_use == engine::HostUse::writes)
    return {.finding = "a probe delivers and publishes nothing, so it cannot try this step"};
  const std::optional<report::Run> good =
      history::History(request.state_dir).load(trend.last_good_run.value_or(0));
  if (!good) return {.finding = "no earlier run passed it"};

  Deadline deadline(request.bisect_for);
  Bisector bisector(request, *good, failing, step, deadline.cancellation());
  try {
    return bisector.run();
  } catch (const Error& error) {
    if (error.fault() != Fault::cancelled || SignalWatcher::received() != 0) throw;
    return {.finding =
                fmt::format("stopped after {}: {}", format_duration(request.bisect_for.value_or(Seconds{})),
                            bisector.suspects())};
  }
}

}  // namespace ww::run
