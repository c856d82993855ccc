#include <doctest/doctest.h>

#include <csignal>
#include <cstdlib>
#include <ctime>
#include <ostream>

#include "core/base/folder.h"
#include "core/base/text.h"
#include "reporting/report/find_cause.h"
#include "reporting/report/folder.h"
#include "reporting/report/formats.h"
#include "reporting/report/summary.h"
#include "support/errors.h"

namespace ww::report {
namespace {

using engine::Status;

class Script {
 public:
  Script() {
    folder_.add({0, engine::RunStarted{.unix_millis = 1798175464000, .recipes = {{.name = "demo"}}}});
  }

  StepRecord& step(const std::string& target, const std::string& title, const engine::Outcome& outcome,
                   std::vector<std::string> needs = {}) {
    const std::string name = "demo/" + (target.empty() ? "" : target + "/") + title;
    folder_.add({now_, engine::StepPlanned{{name, "demo", target, title}, std::move(needs)}});
    folder_.step(name).planned = 0;
    if (outcome.seconds > 0) folder_.add({now_, engine::StepStarted{name}});
    now_ += outcome.seconds;
    folder_.add({now_, engine::StepFinished{name, outcome}});
    return folder_.step(name);
  }

  Run finish(int exit_code) {
    folder_.add({now_, engine::RunFinished{.exit_code = exit_code}});
    return folder_.run();
  }

 private:
  RunRecorder folder_;
  double now_ = 0;
};

engine::Outcome ran(double seconds) {
  return {.changed = true, .seconds = seconds};
}

engine::Outcome failed(int exit_code) {
  return {.status = Status::failed, .seconds = 1, .failure = engine::Failure{.exit_code = exit_code}};
}

TEST_CASE("the recap has Ansible's columns") {
  ::setenv("TZ", "UTC", 1);
  ::tzset();
  Script script;
  script.step("cp314", "build wheel", ran(4.41));
  script.step("", "fetch", {.changed = true, .rescued = true, .seconds = 0.5});
  script.step("cp314", "lint", {.status = Status::ignored, .changed = true, .seconds = 0.258});
  script.step("", "docs", {.status = Status::skipped});
  script.step("", "late", {.status = Status::blocked});
  const std::vector<std::string> expected{
      "",
      "PLAY RECAP *********************************************************************",
      ("demo                       : ok=1    changed=1    unreachable=0    failed=0    skipped=1    "
       "rescued=1    "
       "ignored=0   "),
      ("demo/cp314                 : ok=2    changed=2    unreachable=0    failed=0    skipped=0    "
       "rescued=0    "
       "ignored=1   "),
      "",
      "Friday 25 December 2026  05:11:09 +0000 (0:00:00.258)       0:00:05.168 ******* ",
      "=============================================================================== ",
      "demo : (cp314) build wheel ---------------------------------------------- 4.41s",
      "demo : fetch ------------------------------------------------------------ 0.50s",
      "demo : (cp314) lint ----------------------------------------------------- 0.26s",
      "",
      "Blocked: demo/late"};
  std::vector<std::string> lines = split_lines(format_recap(script.finish(0), {}));
  lines.resize(expected.size());
  CHECK(join(lines, "\n") == join(expected, "\n"));
}

TEST_CASE("the critical path is the longest chain, through cache hits too") {
  Script script;
  script.step("", "a", ran(2));
  script.step("", "alone", ran(3));
  script.step("", "cached", {}, {"demo/a"});
  script.step("", "b", ran(2), {"demo/cached"});
  const Run run = script.finish(0);
  CHECK(list_names(critical_path(run), 9) == "demo/a, demo/b");
}

TEST_CASE("the critical path takes in a query that ended before a step was planned") {
  Script script;
  script.step("", "query", ran(2));
  script.step("", "build", ran(3)).planned = 2.5;
  const Run run = script.finish(0);
  CHECK(list_names(critical_path(run), 9) == "demo/query, demo/build");
}

TEST_CASE("a step that ran while locking stays changed when the final graph finds it cached") {
  Script script;
  script.step("", "a", ran(2));
  script.step("", "a", {});
  CHECK(tally_by_host(script.finish(0)).at("demo").changed == 1);
}

TEST_CASE("one cause under several Pythons is one problem") {
  Script script;
  script.step("cp39", "build", failed(1)).cause = {"compile", 3, "/cp39-cp39/python3.9/a.h:1: error: x"};
  script.step("cp314t", "build", failed(1)).cause = {"compile", 8,
                                                     "/cp314-cp314t/python3.14t/a.h:1: error: x"};
  script.step("cp312", "build", failed(1)).cause = {"compile", 3, "a.c:1: error: another"};
  const Run run = script.finish(1);
  REQUIRE(problems(run).size() == 2);
  CHECK(problems(run)[0].steps.size() == 2);
}

TEST_CASE("a step that died of the signal that stopped the run was cancelled") {
  for (const int exit_code : {1, 128 + SIGTERM}) {
    Script script;
    script.step("", "killed", failed(128 + SIGTERM));
    script.step("", "broken", failed(2));
    CHECK(tally_by_host(script.finish(exit_code)).at("demo").failed == (exit_code == 1 ? 2 : 1));
  }
}

TEST_CASE("how a step ended outranks its log") {
  const TempFolder folder;
  write_file(folder / "log", "a.c:1:1: error: x\n");
  const diagnose::Diagnoser diagnoser;
  const auto kind = [&](const engine::Failure& failure) {
    return find_cause(failure, folder / "log", diagnoser).kind;
  };
  CHECK(kind({.exit_code = 1}) == "compile");
  CHECK(kind({.exit_code = 137, .timed_out = true}) == "timeout");
  CHECK(kind({.exit_code = 137}) == "oom");
  CHECK(kind({.exit_code = 139}) == "crash");
  CHECK(kind({.fault = Fault::unreachable, .message = "no location had a.tar.gz"}) == "network");
  CHECK(kind({.fault = Fault::surroundings, .message = "cannot write x: No space left on device"}) == "disk");
  CHECK(find_cause({.message = "it exited", .exit_code = 1}, "", diagnoser).text == "it exited");
}

TEST_CASE("a cause's kind follows from facts, whatever the message says") {
  const TempFolder folder;
  write_file(folder / "log", "a.c:1:1: error: x\nbackend: some words\nmake: *** Error 1\n");
  const diagnose::Diagnoser diagnoser;
  const auto cause = [&](const engine::Failure& failure) {
    return find_cause(failure, folder / "log", diagnoser);
  };
  CHECK(cause({.message = "no", .topic = Topic::policy}).kind == "policy");
  CHECK(cause({.message = "no", .topic = Topic::disk}).kind == "disk");
  CHECK(cause({.message = "no", .topic = Topic::swallowed}).text == "no: a.c:1:1: error: x");
  CHECK(cause({.message = "a.whl failed to build"}).text == "a.whl failed to build");
  CHECK(cause({.fault = Fault::unreachable, .message = "docker.example is down"}).kind == "network");
  CHECK(cause({.fault = Fault::unreachable, .message = "no", .topic = Topic::sandbox}).kind != "network");
  CHECK(cause({.exit_code = 1, .guard_line = "some words"}).line == 2);
}

TEST_CASE("notes and files keep their facts in JSON, and those of earlier releases get them") {
  Run run = Script().finish(0);
  run.notes = {engine::Notice::warning("a", {"kind", "subject", "text"}), {.text = "warning: only in words"}};
  run.files = {{.step = "demo/deliver-docs", .is_export = true}};
  const std::string json = format_json(run);
  const Run same = parse_json(json);
  CHECK((same.notes.at(0).kind == "kind" && same.notes.at(0).subject == "subject"));
  CHECK(!same.notes.at(1).is_warning());
  CHECK(same.files.at(0).is_export);
  const Run old =
      parse_json(replace_all(replace_all(json, "\"warning\":", "\"a\":"), "\"exported\":", "\"b\":"));
  CHECK(old.notes.at(1).is_warning());
  CHECK(!old.files.at(0).is_export);
}

TEST_CASE("a run that is read back from its JSON gives the same reports") {
  Script script;
  script.step("", "fetch", {.changed = true, .key = Digest::of("k"), .seconds = 2, .peak_memory = 9});
  StepRecord& step = script.step("cp312", "build", failed(1), {"demo/fetch"});
  step.cause = {"crash", 2, "<text>", "hint", {1, {"a", "b"}}, {2, {"b"}}, {"File"}, {"#0"}};
  step.trend = {Trend::State::flaky, "flaky: last good run 1", 1, 2, {"a change"}};
  Run run = script.finish(1);
  run.number = 2;
  run.failed_locations = {{"demo/fetch", "f", "http://mirror/f", "404"}};
  run.notes = {{"", "a note"}};
  run.files = {{"demo/fetch", "a.whl", 3, Digest::of("w")}};
  const Run again = parse_json(format_json(run));
  CHECK(format_json(again) == format_json(run));
  CHECK(format_recap(again, {}) == format_recap(run, {}));
  CHECK(format_html(again) == format_html(run));
}

TEST_CASE("a report that is cut, incomplete or of a later format is refused") {
  const std::string json = format_json(Script().finish(0));
  for (const std::string& bad :
       {json.substr(0, json.size() / 2), replace_all(json, "\"exit_code\":", "\"a\":"),
        replace_all(json, "\"format\": 1", "\"format\": 2"), std::string("[]")})
    CHECK(testing::error_from([&] { parse_json(bad); }).fault() == Fault::input);
}

TEST_CASE("a log folder is emptied only if it is ours and idle") {
  const TempFolder parent;
  write_file(make_folders(parent / "logs") / "users.log", "");
  const std::vector<std::string> recipes{"demo"};
  std::optional<LogFolder> first(std::in_place, parent.path(), recipes);
  CHECK(first->path() == parent / "logs-2");
  first->claim("demo.step");
  for (const char* name : {"demo.step.log", "demo.step.attempt-1.log", "console.log"})
    write_file(first->path() / name, "");
  CHECK(LogFolder(parent.path(), recipes).path() == parent / "logs-3");
  CHECK(fs::exists(parent / "logs-2/demo.step.log"));
  first.reset();
  CHECK(LogFolder(parent.path(), recipes).path() == parent / "logs-2");
  CHECK(list_folder(parent / "logs-2") == std::vector<std::string>{".wheelworks", "console.log"});
  CHECK(fs::exists(parent / "logs/users.log"));

  // A step's log could replace this one.
  write_file(parent / "logs-2/demo.step.log", "the user's");
  CHECK(LogFolder(parent.path(), recipes).path() == parent / "logs-3");
  CHECK(read_file(parent / "logs-2/demo.step.log") == "the user's");
}

}  // namespace
}  // namespace ww::report
