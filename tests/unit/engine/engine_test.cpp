#include "core/engine/engine.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <random>

#include "core/engine/step_log.h"
#include "support/errors.h"

namespace ww::engine {
namespace {

using Action = std::function<std::string(const StepContext&)>;

struct Recorder : EventSink {
  void on_event(const Event& event) override {
    if (const auto* finished = std::get_if<StepFinished>(&event.body)) {
      outcomes[finished->step] = finished->outcome;
      if (on_finish) on_finish(finished->step);
    }
  }

  std::map<std::string, Outcome> outcomes;
  std::function<void(const std::string&)> on_finish;
};

std::string content_of(const StepContext& context, const std::string& input) {
  return context.store.read_blob(context.input(input).entries().at("file").blob.digest);
}

// Joins its inputs.
std::string concatenate(const StepContext& context) {
  std::string text = "+";
  for (const auto& [name, tree] : context.inputs) text += content_of(context, name);
  return text;
}

std::string fail(const StepContext& /*context*/) {
  throw Error(Fault::step, "failed");
}

struct Fixture {
  // A step whose output is one file, holding what `action` returns.
  StepId add(const std::string& name, const std::vector<StepId>& needs, const Action& action,
             const std::string& setting = "") {
    const auto run = [action](const StepContext& context) {
      store::Tree tree;
      tree.add("file", context.store.put_entry(action(context)));
      return Result{.output = context.store.put_tree(tree)};
    };
    Step step{.info = {.name = name, .recipe = "r"},
              .operation = make_operation(name, {{"setting", setting}}, run)};
    for (const StepId need : needs) step.inputs[graph[index_of(need)].info.name] = need;
    return append(graph, std::move(step));
  }

  int run() {
    Cancellation cancel;
    const store::Store store(folder / "cache");
    seen.outcomes.clear();
    EventBus events(seen);
    settings.worker.log_dir = folder / "logs";
    Engine engine(store, events, cancel, settings);
    engine.run(graph, all_steps(graph));
    engine.report_unreached(graph, all_steps(graph));
    return engine.exit_code();
  }

  const Outcome& outcome(const std::string& name) const { return seen.outcomes.at(name); }

  TempFolder folder;
  Graph graph;
  EngineSettings settings{.budget = {.cpus = 3}};
  Recorder seen;
};

TEST_CASE("an undated key leaves out a stamped date, and nothing else") {
  const auto key_of_test = [](const std::string& date, const std::string& source, const std::string& script) {
    Fixture fixture;
    const StepId built = fixture.add("build", {}, [&](const StepContext&) { return source; }, source);
    const StepId stamped =
        fixture.add("stamp", {built}, [&](const StepContext&) { return source + date; }, date);
    fixture.graph[index_of(stamped)].stamped_date = date;
    fixture.add("test", {fixture.add("repair", {stamped}, concatenate)}, fail, script);
    fixture.run();
    CHECK_FALSE(fixture.outcome("build").undated_key);
    REQUIRE(fixture.outcome("test").undated_key);
    return fixture.outcome("test").undated_key;
  };
  const std::optional<Digest> key = key_of_test("20300101", "a", "core==1.dev20300101");
  CHECK(key == key_of_test("20300102", "a", "core==1.dev20300102"));
  CHECK(key != key_of_test("20300102", "b", "core==1.dev20300102"));
  CHECK(key_of_test("20300101", "a", "echo 20300101") != key_of_test("20300102", "a", "echo 20300102"));
}

TEST_CASE(
    "on random graphs, threads keep to the budget, failures block only their dependents, and a second run is "
    "cached") {
  for (unsigned seed = 0; seed < 25; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    Fixture fixture;
    std::atomic<unsigned> running = 0;
    std::atomic<bool> overran = false;
    std::vector<Status> expected;
    for (unsigned id = 0; id < 25; ++id) {
      std::vector<StepId> needs;
      const bool fails = random() % 10 == 0;
      Status status = fails ? Status::failed : Status::ok;
      for (unsigned earlier = 0; earlier < id; ++earlier) {
        if (random() % id >= 1) continue;
        needs.push_back(static_cast<StepId>(earlier));
        if (expected[earlier] != Status::ok) status = Status::blocked;
      }
      expected.push_back(status);
      fixture.add(std::to_string(id), needs, [&, fails](const StepContext& context) {
        if (++running > 3) overran = true;
        Cancellation::never().wait_for(Seconds{0.001});
        --running;
        return fails ? fail(context) : concatenate(context);
      });
    }
    for (const bool first : {true, false}) {
      CHECK(fixture.run() == (std::count(expected.begin(), expected.end(), Status::failed) > 0 ? 1 : 0));
      for (unsigned id = 0; id < expected.size(); ++id) {
        const Outcome& outcome = fixture.outcome(std::to_string(id));
        CHECK(outcome.status == expected[id]);
        CHECK(outcome.changed == (first && expected[id] == Status::ok));
      }
    }
    CHECK_FALSE(overran);
  }
}

TEST_CASE_FIXTURE(Fixture, "a step that gives the same bytes again leaves its dependents cached") {
  for (const char* setting : {"one", "two"}) {
    graph.clear();
    add("b", {add("a", {}, concatenate, setting)}, concatenate);
    run();
  }
  CHECK(outcome("a").changed);
  CHECK_FALSE(outcome("b").changed);
}

TEST_CASE_FIXTURE(Fixture, "a cache hit does not wait for a slot") {
  const auto add_late_hit = [&] {
    graph[index_of(add("look", {}, concatenate))].cpus = 0;
    graph.back().traits.reuse = Reuse::never;
    add("hit", {StepId{0}}, concatenate);
  };
  add_late_hit();
  run();
  std::promise<void> hit;
  seen.on_finish = [&](const std::string& step) {
    if (step == "hit") hit.set_value();
  };
  add("hog", {}, [&](const StepContext& context) {
    return hit.get_future().wait_for(std::chrono::seconds(20)) == std::future_status::ready ? ""
                                                                                            : fail(context);
  });
  settings.budget.cpus = 1;
  CHECK(run() == 0);
}

TEST_CASE_FIXTURE(Fixture, "the step that took longest last time starts first") {
  std::vector<std::string> order;
  for (const char* name : {"quick", "slow"}) {
    add(name, {}, [&](const StepContext& context) {
      order.push_back(context.info.name);
      Cancellation::never().wait_for(Seconds{context.info.name == "slow" ? 0.5 : 0.002});
      return std::string();
    });
  }
  settings = {.budget = {.cpus = 1}, .worker = {.cache_use = CacheUse::refresh}};
  run();
  run();
  CHECK(order == std::vector<std::string>{"quick", "slow", "slow", "quick"});
}

TEST_CASE_FIXTURE(Fixture, "steps with one key run once") {
  std::atomic<int> runs = 0;
  add("a", {}, [&](const StepContext&) { return std::to_string(++runs); });
  graph.push_back(graph.back());
  graph.back().info.name = "twin";
  CHECK(run() == 0);
  CHECK(runs == 1);
  CHECK(outcome("twin").output == outcome("a").output);
}

TEST_CASE_FIXTURE(Fixture, "after damage, whatever used the old output runs again with the new one") {
  int builds = 0;
  const StepId build =
      add("build", {}, [&](const StepContext&) { return "wheel " + std::to_string(++builds); });
  const StepId test = add("test", {build}, concatenate);
  std::string delivered;
  add("deliver", {build, test}, [&](const StepContext& context) { return delivered = concatenate(context); });
  graph.back().traits.reuse = Reuse::never;
  run();
  write_file(store::Layout(folder / "cache").blob(Digest::of("wheel 1")), "wheel X");
  CHECK(run() == 0);
  CHECK(delivered == "+wheel 2+wheel 2");
}

TEST_CASE_FIXTURE(Fixture, "ignoring errors does not hide a broken machine") {
  add("a", {}, [](const StepContext&) -> std::string { throw Error(Fault::surroundings, "disk full"); });
  graph.back().on_error = OnError::ignore;
  graph.back().retries = 3;
  CHECK(run() == 3);
  CHECK(outcome("a").attempts == 1);
}

TEST_CASE("no two manifests share a text, and a stored one reads back") {
  CHECK(Manifest{.settings = {{"a", "b=c"}}}.key() != Manifest{.settings = {{"a=b", "c"}}}.key());
  const TempFolder folder;
  const store::Store store(folder.path());
  const Manifest manifest{.settings = {{"script", "one\ns 1 1\ntwo"}, {"empty", ""}},
                          .inputs = {{"source", Digest::of("x")}}};
  CHECK(Manifest::load(store, store.put_bytes(manifest.text()).digest).value_or(Manifest{}).key() ==
        manifest.key());
}

TEST_CASE("a long log keeps its start and its end") {
  const TempFolder folder;
  StepLog log(folder / "log", {}, {.head = 10, .tail = 8});
  for (int line = 0; line < 1000; ++line) log.write(std::to_string(line) + "\n");
  log.finish();
  const std::string text = read_file(folder / "log");
  CHECK(text.starts_with("0\n1\n2\n3\n4\n\n[wheelworks: "));
  CHECK(text.ends_with("cut here]\n998\n999\n"));
}

}  // namespace
}  // namespace ww::engine
