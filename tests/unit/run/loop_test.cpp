// The loop, with a made-up planner and made-up outcomes in place of sandboxes.
#include "app/run/loop.h"

#include <doctest/doctest.h>

#include <algorithm>

#include "core/base/folder.h"
#include "core/base/text.h"
#include "exec/planner/trees.h"
#include "model/catalog/additions.h"

namespace ww::run {
namespace {

using Names = std::vector<std::string>;

engine::Need guess(const std::string& package, const Names& all_missed) {
  return {.package = package, .is_guess = true, .missed = package + ".h", .all_missed = all_missed};
}

engine::Outcome failure(std::vector<engine::Need> needs = {}) {
  return {.status = engine::Status::failed, .failure = engine::Failure{.needs = std::move(needs)}};
}

// One recipe. Its plan asks each of `questions` in turn, and then has the step "build".
struct Project {
  Project() { request.catalog = std::make_shared<catalog::Catalog>(); }

  static lock::Key key_of(const std::string& question) { return {lock::Kind::file, question}; }
  lock::Answers& answers() { return locks.answers().at("demo"); }

  planner::Plan make_plan(bool awaits_siblings) {
    ++plans;
    planner::Plan plan{.pinned = {{"demo", {}}}, .awaits_siblings = has_sibling && awaits_siblings};
    const auto open = std::ranges::find_if(
        questions, [&](const std::string& each) { return !answers().lock.entries.contains(key_of(each)); });
    const std::string name = open == questions.end() ? "build" : *open;
    plan.graph.push_back({.info = {.name = name, .recipe = "demo"}});
    plan.by_name[name] = {};
    if (open != questions.end())
      plan.queries.push_back({.recipe = "demo", .entry = key_of(name), .asked = {name}});
    return plan;
  }

  Names libraries() const {
    Names names;
    for (const recipe::Library& each : loop->recipes().front().variants.front().libraries)
      names.push_back(each.name);
    return names;
  }
  bool has(const std::string& library) const { return std::ranges::count(libraries(), library) > 0; }

  // `fault` gives a step's failure, or nothing if it succeeds.
  engine::Outcomes run(const std::function<std::optional<engine::Outcome>(const std::string&)>& fault,
                       Loop::Stage last = Loop::Stage::goals) {
    loop.emplace(request, recipes, locks, store, cancel,
                 [&](const std::vector<recipe::Recipe>&, bool awaits) { return make_plan(awaits); });
    const auto run_steps = [&](const std::vector<StepId>& /*steps*/) {
      const std::string name = loop->plan().graph.front().info.name;
      ran.push_back(join_names({name, join(libraries(), "+")}, " "));
      REQUIRE(ran.size() < 20);
      const Digest answer = planner::answer(store, {.facts = {{"said", name}}}).output;
      return engine::Outcomes{fault(name).value_or(engine::Outcome{.output = answer})};
    };
    return loop->run({.last = last,
                      .run_steps = run_steps,
                      .goals = [&] { return engine::all_steps(loop->plan().graph); },
                      .note = [&](const std::string& text) { notes.push_back(text); }});
  }

  TempFolder folder;
  Request request;
  std::vector<recipe::Recipe> recipes{{.name = "demo", .path = folder / "demo.yaml", .variants = {{}}}};
  lock::LockFiles locks{recipes, {.learn = true}};
  store::Store store{folder / "cache"};
  Cancellation cancel;
  std::optional<Loop> loop;
  Names questions;
  bool has_sibling = false;
  int plans = 0;
  Names ran;
  Names notes;
};

std::optional<engine::Outcome> no_fault(const std::string& /*step*/) {
  return std::nullopt;
}

TEST_CASE("each answer gives a new plan, and the goals run once") {
  Project project;
  project.questions = {"source", "requirements"};
  CHECK(engine::output_of(project.run(no_fault), {}));
  CHECK(project.ran == Names{"source", "requirements", "build"});
  CHECK(project.plans == 3);
  const lock::Entry& entry = project.answers().lock.entries.at(Project::key_of("source"));
  CHECK(entry.facts.at("said") == "source");
  CHECK(entry.asked == Names{"source"});
}

TEST_CASE("a query that fails, or that is inspected, stays in the plan") {
  Project project;
  project.questions = {"source"};
  SUBCASE("failed") {
    project.run([](const std::string&) { return failure(); }, Loop::Stage::siblings);
    CHECK(project.ran == Names{"source"});
  }
  SUBCASE("inspected") {
    project.request.inspected_step = "source";
    project.run(no_fault, Loop::Stage::siblings);
    CHECK(project.ran.empty());
  }
  CHECK(project.loop->plan().queries.size() == 1);
  CHECK(project.plans == 1);
}

TEST_CASE("waiting for a sibling ends when no query is left to run, but not in a forecast") {
  for (const Loop::Stage last : {Loop::Stage::queries, Loop::Stage::siblings}) {
    Project project;
    project.has_sibling = true;
    project.run(no_fault, last);
    CHECK(project.loop->plan().awaits_siblings == (last == Loop::Stage::queries));
  }
}

TEST_CASE("what a query or a goal needs reaches the next plan and the lock, and never the recipe") {
  Project project;
  project.questions = {"requirements"};
  const engine::Outcomes outcomes =
      project.run([&](const std::string& step) -> std::optional<engine::Outcome> {
        const std::string needed = step == "build" ? "aaa" : "bbb";
        return project.has(needed) ? std::nullopt : std::optional(failure({{.package = needed}}));
      });
  CHECK(engine::output_of(outcomes, {}));
  // The order is the lock's, so the next run has the same keys.
  CHECK(project.ran == Names{"requirements", "requirements bbb", "build bbb", "build aaa+bbb"});
  CHECK(project.notes.size() == 2);
  CHECK(catalog::additions_in(project.locks.used("demo"), {lock::Kind::added}).size() == 2);
  CHECK(project.recipes.front().variants.front().libraries.empty());
}

TEST_CASE("a package for other commands reaches no build, and is not added for ever") {
  Project project;
  project.run([](const std::string&) {
    return failure({{.package = "aaa", .commands = "0a", .architecture = "x86_64"}});
  });
  CHECK(project.ran == Names{"build", "build"});
  for (const auto& pin : project.locks.used("demo").entries) CHECK(pin.first.kind != lock::Kind::added);
}

TEST_CASE("a guess that does not mend its step is not saved") {
  for (const bool mends : {true, false}) {
    Project project;
    project.run([&](const std::string&) {
      return mends && project.has("aaa") ? std::nullopt : std::optional(failure({guess("aaa", {"aaa.h"})}));
    });
    CHECK(project.ran == Names{"build", "build aaa"});
    project.locks.save_additions();
    CHECK(fs::exists(project.folder / "demo.lock") == mends);
  }
}

TEST_CASE("a guess for a probe is taken back, and stays if it is guessed again") {
  for (const bool is_probe : {true, false}) {
    Project project;
    project.run([&](const std::string&) -> std::optional<engine::Outcome> {
      if (project.has("bbb") && (is_probe || project.has("aaa"))) return std::nullopt;
      if (project.has("aaa")) return failure({guess("bbb", {"bbb.h"})});
      return failure({guess("aaa", project.has("bbb") ? Names{"aaa.h"} : Names{"aaa.h", "bbb.h"})});
    });
    CHECK(project.libraries() == (is_probe ? Names{"bbb"} : Names{"aaa", "bbb"}));
    CHECK(project.answers().unmended_steps.empty());
  }
}

TEST_CASE("a run that was stopped adds nothing") {
  Project project;
  project.run([&](const std::string&) {
    project.cancel.request();
    return failure({{.package = "aaa"}});
  });
  CHECK(project.ran == Names{"build"});
  CHECK(project.answers().additions.entries.empty());
}

}  // namespace
}  // namespace ww::run
