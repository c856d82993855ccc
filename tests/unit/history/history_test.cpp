#include "reporting/history/history.h"

#include <doctest/doctest.h>

#include "core/base/folder.h"
#include "core/base/text.h"
#include "reporting/history/comparison.h"
#include "support/errors.h"

namespace ww::history {
namespace {

using engine::Status;
using report::Run;
using State = report::Trend::State;

Run night(Status status, const std::string& inputs, const std::string& kind = "test") {
  report::StepRecord step{
      .info = {"demo/test", "demo"},
      .outcome = {.status = status, .changed = true, .key = Digest::of(inputs), .seconds = 1}};
  if (step.failed()) {
    step.outcome.failure = {.exit_code = 1};
    step.cause = {.kind = kind};
  }
  return {.recipes = {{.info = {.name = "demo"}, .lock_text = inputs, .pins = {{"source: commit", inputs}}}},
          .steps = {step}};
}

struct Nights {
  TempFolder folder;

  Run record(Run run) const {
    History(folder.path()).record(run);
    return run;
  }
  // Records the run, and tells of its change.
  std::string news(Run run) const {
    run = record(std::move(run));
    History(folder.path()).mark_change_told(run, run.recipes[0]);
    return run.recipes[0].change;
  }
  report::Trend trend(Run run) const {
    return record(std::move(run)).steps[0].trend.value_or(report::Trend{});
  }
  std::optional<State> state(Run run) const {
    const auto trend = record(std::move(run)).steps[0].trend;
    return trend ? std::optional(trend->state) : std::nullopt;
  }
  std::string notes(Run run) const {
    std::string text;
    for (const engine::Notice& note : record(std::move(run)).notes) text += note.text;
    return text;
  }
};

TEST_CASE_FIXTURE(Nights,
                  "a failure is new, then still failing across a night that never reached it, then fixed") {
  CHECK(!state(night(Status::ok, "a")));
  const report::Trend first = trend(night(Status::failed, "b"));
  CHECK(first.state == State::new_failure);
  CHECK(first.last_good_run == 1);
  CHECK(first.changes == std::vector<std::string>{"source: commit a -> b"});
  CHECK(!state(night(Status::blocked, "b")));
  CHECK(trend(night(Status::failed, "b")).text.starts_with("still failing since run 2;"));
  CHECK(contains(trend(night(Status::failed, "c", "crash")).text, "since run 2, now for another reason"));
  CHECK(state(night(Status::ok, "a")) == State::fixed);
  CHECK(!state(night(Status::ok, "a")));
  CHECK(History(folder.path()).load(2)->recipes[0].lock_text == "b");
}

TEST_CASE("changes name the source first, and no lock entry that the run never reached") {
  const Run before{.recipes = {{.info = {"demo"},
                                .pins = {{"cp39: a", "1"},
                                         {"env: a", "1"},
                                         {"env: b", "1"},
                                         {"source: commit", std::string(40, 'a')}}}}};
  const Run after{.arguments = {"--set", "x=1"},
                  .recipes = {{.info = {"demo", "", Digest::of("edited")},
                               .pins = {{"env: a", "2"},
                                        {"source: commit", std::string(40, 'b')},
                                        {"source: subject", "Tidy"}}}}};
  std::vector<std::string> texts;
  for (const Change& change : changes_between(before, after, "demo")) texts.push_back(change.text);
  CHECK(texts == std::vector<std::string>{"source: commit aaaaaaaaaaaa -> bbbbbbbbbbbb (Tidy)",
                                          "the recipe was edited", "--set x 1 (added)", "env: a 1 -> 2",
                                          "env: b 1 (removed)"});
}

TEST_CASE_FIXTURE(Nights, "identical inputs that failed and passed are flaky, in either order") {
  record(night(Status::failed, "a"));
  CHECK(state(night(Status::ok, "a")) == State::flaky);
  record(night(Status::ok, "b"));
  CHECK(state(night(Status::failed, "a")) == State::flaky);
}

TEST_CASE_FIXTURE(Nights, "a nightly's date hides no flake") {
  const auto dated = [](Status status, const std::string& date) {
    Run run = night(status, date);
    run.steps[0].outcome.undated_key = Digest::of("the same");
    return run;
  };
  record(dated(Status::failed, "monday"));
  CHECK(state(dated(Status::ok, "tuesday")) == State::flaky);
}

TEST_CASE_FIXTURE(Nights, "a change is repeated until it has been told") {
  const auto tell = [&](const Run& run) { History(folder.path()).mark_change_told(run, run.recipes[0]); };
  const auto change = [&](Run run) { return record(std::move(run)).recipes[0].change; };
  const Run first = record(night(Status::failed, "a"));
  CHECK(first.recipes[0].change == "broke");
  CHECK(change(night(Status::failed, "a")) == "broke");
  const Run third = record(night(Status::failed, "b", "crash"));
  CHECK(third.recipes[0].change == "broke");
  tell(third);
  CHECK(change(night(Status::failed, "b", "crash")).empty());

  CHECK(change(night(Status::ok, "c")) == "fixed");
  tell(first);
  CHECK(change(night(Status::ok, "c")) == "fixed");
}

TEST_CASE_FIXTURE(Nights, "a job keeps its state in another workspace, and apart from another group's") {
  const auto in = [&](const std::string& workspace, const std::string& group, Status status) {
    Run run = night(status, "a");
    run.recipes[0].info.path = workspace;
    run.arguments = {"--group", group};
    return news(run);
  };
  CHECK(in("/job", "job", Status::failed) == "broke");
  CHECK(in("/job@2", "job", Status::failed).empty());
  CHECK(in("/other", "other", Status::failed) == "broke");
  CHECK(in("/job@2", "job", Status::ok) == "fixed");
  CHECK(in("/other", "other", Status::failed).empty());
  CHECK(in("/job", "job", Status::failed) == "broke");
}

TEST_CASE_FIXTURE(Nights, "another step that fails with the same cause is news") {
  const auto with = [&](Status abi, Status smoke) {
    Run run = night(abi, "a");
    run.steps.push_back(night(smoke, "a").steps[0]);
    run.steps[1].info.name = "demo/smoke";
    return news(run);
  };
  CHECK(with(Status::failed, Status::ok) == "broke");
  CHECK(with(Status::ok, Status::failed) == "changed");
  CHECK(with(Status::failed, Status::failed) == "changed");
  CHECK(with(Status::failed, Status::cancelled).empty());
  CHECK(with(Status::failed, Status::failed).empty());
  CHECK(with(Status::failed, Status::ok).empty());
  CHECK(with(Status::failed, Status::failed) == "changed");
}

TEST_CASE_FIXTURE(Nights, "another JUnit case that fails is news") {
  using enum report::TestCase::Result;
  const auto with_second = [&](report::TestCase::Result result) {
    Run run = night(Status::failed, "a");
    run.steps[0].test_cases = {{.name = "first", .result = failure}, {.name = "second", .result = result}};
    return news(run);
  };
  CHECK(with_second(passed) == "broke");
  CHECK(with_second(skipped).empty());
  CHECK(with_second(error) == "changed");
  CHECK(with_second(error).empty());
}

TEST_CASE_FIXTURE(Nights, "a failed step that is gone is fixed, unless other options may have left it out") {
  const auto with = [&](const std::string& option, Status status) {
    Run run = night(status, "a");
    if (status == Status::failed) run.steps[0].info.name = "demo/resolve-source";
    run.arguments = {option};
    return news(run);
  };
  CHECK(with("--python=3.12", Status::failed) == "broke");
  CHECK(with("--python=3.13", Status::ok).empty());
  CHECK(with("--python=3.12", Status::ok) == "fixed");
  CHECK(with("--no-publish", Status::failed) == "broke");
  CHECK(with("--no-publish", Status::ok) == "fixed");
}

TEST_CASE_FIXTURE(Nights, "a recipe is fixed only when partial runs have passed every step that failed") {
  const auto only = [&](const std::string& step, Status status) {
    Run run = night(status, "a");
    run.steps[0].info.name = "demo/" + step;
    run.arguments = {"--only", step};
    return news(run);
  };
  CHECK(only("one", Status::failed) == "broke");
  CHECK(only("two", Status::failed) == "changed");
  CHECK(only("one", Status::failed).empty());
  CHECK(only("one", Status::ok).empty());
  CHECK(only("two", Status::ok) == "fixed");
}

TEST_CASE_FIXTURE(Nights, "a step that is superseded twice in a row with the same inputs is broken") {
  const auto superseded = [&](const std::string& inputs, double seconds = 3) {
    Run run = night(Status::cancelled, inputs);
    run.steps[0].started = 0;
    run.steps[0].outcome.seconds = seconds;
    run.end.exit_code = 4;
    return record(run);
  };
  CHECK(superseded("a").result() == "superseded");
  CHECK(superseded("b").result() == "superseded");
  record(night(Status::ok, "b"));
  for (int push = 0; push < 3; ++push) CHECK(superseded("b", 0.5).result() == "superseded");
  CHECK(superseded("b").result() == "superseded");
  const Run hung = superseded("b");
  CHECK(hung.result() == "failure");
  CHECK(hung.steps[0].cause->kind == "timeout");
  CHECK(hung.recipes[0].change == "broke");
  CHECK(superseded("b").steps[0].trend->state == State::still_failing);

  // The time of a pass with other inputs is no excuse.
  record(night(Status::ok, "c"));
  CHECK(superseded("d", 0.5).result() == "superseded");
  CHECK(superseded("d", 0.5).result() == "failure");
}

TEST_CASE_FIXTURE(Nights, "what the key does not cover makes nothing flaky") {
  for (const char* kind : {"timeout", "oom", "disk"}) {
    record(night(Status::ok, "a"));
    CHECK(state(night(Status::failed, "a", kind)) == State::new_failure);
    CHECK(state(night(Status::ok, "a")) == State::fixed);
  }
  Run online = night(Status::failed, "a");
  online.steps[0].info.is_impure = true;
  CHECK(state(online) == State::new_failure);
}

TEST_CASE_FIXTURE(Nights, "a step that is much slower than usual is noted") {
  Run slow = night(Status::ok, "a");
  slow.steps[0].outcome.seconds = 30;
  for (int i = 0; i < 3; ++i) CHECK(notes(night(Status::ok, "a")).empty());
  CHECK(notes(slow) == "slower than usual: 30.00s, against 1.00s");
}

TEST_CASE_FIXTURE(Nights, "a wheel that grew is noted once, whatever its version") {
  const auto with_wheel = [](const std::string& version, std::uint64_t size) {
    return Run{
        .files = {{.path = "out/m-" + version + "-cp312-cp312-linux_x86_64.whl", .size = size * 1024}}};
  };
  CHECK(notes(with_wheel("1.dev1", 200)).empty());
  CHECK(notes(with_wheel("1.dev2", 210)).empty());
  CHECK(contains(notes(with_wheel("1.dev3", 300)), "grew from 210.0 KiB in run 2 to 300.0 KiB"));
  CHECK(notes(with_wheel("1.dev4", 300)).empty());
}

TEST_CASE_FIXTURE(Nights, "a mirror that failed in three recent runs is noted") {
  const auto on_day = [](std::int64_t day) {
    return Run{.unix_millis = day * 86'400'000,
               .failed_locations = {{.location = "https://m.example.org/" + std::to_string(day)}}};
  };
  for (const int day : {1, 30, 31}) CHECK(notes(on_day(day)).empty());
  CHECK(notes(on_day(32)) == "https://m.example.org keeps failing: in 3 runs since run 2");
}

TEST_CASE_FIXTURE(Nights, "a history of version 2 keeps its runs, and the news that it still owes") {
  record(night(Status::failed, "a"));
  Database(folder / "history.sqlite")
      .execute(
          "DROP TABLE superseded_steps; ALTER TABLE recipes DROP run; ALTER TABLE recipes DROP run_group; "
          "ALTER TABLE recipes DROP selection; ALTER TABLE recipes DROP known_failures; "
          "ALTER TABLE runs DROP has_untold_warnings; PRAGMA user_version = 2");
  const Run next = record(night(Status::failed, "a"));
  CHECK(next.recipes[0].change == "broke");
  CHECK(next.steps[0].trend->failing_since == 1);
  CHECK(History(folder.path()).load(1)->recipes[0].lock_text == "a");
}

TEST_CASE("migrations keep the data, apply all or none, and leave a later schema alone") {
  const TempFolder folder;
  const auto open = [&](const std::vector<std::string>& scripts) {
    Database database(folder / "db");
    database.migrate(scripts);
    return database;
  };
  const std::string first = "CREATE TABLE t (a); INSERT INTO t VALUES (5)";
  const std::string second = "ALTER TABLE t ADD b DEFAULT 2";
  open({first});
  testing::error_from([&] { open({first, second, "nonsense"}); });
  open({first, second});
  CHECK(contains(testing::error_from([&] { open({first}); }).message(), "schema version 2"));

  Database database = open({first, second});
  CHECK(database.run("SELECT sum(a + b) FROM t").at(0).at(0).integer == 7);
}

}  // namespace
}  // namespace ww::history
