// The planner, with made-up answers in place of the world and the sandbox.
#include <doctest/doctest.h>
#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "core/base/folder.h"
#include "core/base/process.h"
#include "core/base/text.h"
#include "core/engine/manifest.h"
#include "model/lock/entries.h"
#include "net/fetch/fetcher.h"
#include "steps/plan/make_plan.h"
#include "steps/python/description.h"
#include "steps/release/deliver.h"

namespace ww::plan {
namespace {

std::string kind_of(const engine::Step& step) {
  return step.operation->settings().at("operation");
}

lock::Entry made_up_answer(const engine::Step& query) {
  const std::string kind = kind_of(query);
  const Digest digest = engine::Manifest{.settings = query.operation->settings()}.key();
  const bool is_for_pip = query.info.name.ends_with("-requirements");
  const lock::PinnedFile file{.name = "made",
                              .version = "1",
                              .file = is_for_pip ? "made-1-py3-none-any.whl" : "made-1-0.tar.bz2",
                              .sha256 = digest};
  if (kind == "describe project")
    return python::PythonProject{.backend = "b", .build_requirements = {"b"}, .has_build_files = true}
        .to_entry();
  if (kind == "resolve git") return lock::PinnedCommit{.id = digest.hex(), .files = file}.entry();
  if (kind == "pin history") return lock::PinnedHistory{.commit = digest.hex(), .files = file}.entry();
  if (kind == "script") return {};
  return {.files = {file}};
}

class Planning {
 public:
  Planning() {
    for (const char* name : {"a", "b"}) make_folders(folder_ / name);
  }

  const planner::Plan& of(const std::string& text) {
    return of({.path = folder_ / "demo.yaml", .text = text}, {});
  }

  const planner::Plan& of(const recipe::RecipeText& text, const lock::Lock& lock) {
    recipes_ = recipe::parse_recipes({text}, {.date = "20260101"});
    std::map<std::string, lock::Answers> answers{
        {recipes_.front().name, {.lock = lock, .downloads = std::make_shared<lock::DownloadPins>(lock)}}};
    local_sources_ = source::LocalSources(source::OwnFiles{});
    const PlanOptions options{.local_sources = local_sources_, .destination = &destination_};
    do {
      for (const planner::Query& query : plan_.ready_queries()) {
        lock::Answers& known = answers.at(query.recipe);
        lock::Entry& entry = (query.for_lock ? known.lock : known.for_this_run).entries[query.entry];
        entry = made_up_answer(plan_.graph[index_of(query.step)]);
        entry.asked = query.asked;
      }
      plan_ = make_plan(recipes_, answers, options, services_);
    } while (!plan_.queries.empty());
    return plan_;
  }

 private:
  TempFolder folder_;
  store::Store store_{folder_ / "cache"};
  fetch::Fetcher fetcher_{store_, {}};
  planner::Services services_{.fetcher = fetcher_};
  release::Destination destination_{folder_ / "out"};
  source::LocalSources local_sources_{source::OwnFiles{}};
  std::vector<recipe::Recipe> recipes_;
  planner::Plan plan_;
};

// As if each step's output were its key.
std::vector<Digest> keys_of(const planner::Plan& plan) {
  std::vector<Digest> keys;
  for (const engine::Step& step : plan.graph)
    keys.push_back(engine::manifest_of(step, [&](StepId input) { return keys[index_of(input)]; }).key());
  return keys;
}

const engine::Step& step_named(const planner::Plan& plan, const std::string& name) {
  return plan.graph[index_of(plan.by_name.at(name))];
}

// A recipe in which each choice is random, and each @ is a setting that some key must hold.
struct Generated {
  std::string text;
  std::set<std::string> with_secret;  // ends of the names of steps
  std::set<std::string> untested;     // Pythons

  explicit Generated(unsigned seed) : random_(seed) {
    text = fmt::format("name: demo\nimage: {}\npython: [3.12, 3.13]\ntools: [make@]\n",
                       toss() ? "manylinux2014" : "[manylinux2014, manylinux_2_28]");
    text += toss() ? "source: {pypi: demo@, version: 1@, subdir: s@}\n"
                   : "source: {git: 'https://h/r', ref: v@, exclude: e@}\n";
    text +=
        fmt::format("libraries: {{one: {{run: a@, {}}}, two: {{run: b@, needs: [one], version: 1@, {}}}}}\n",
                    options("one"), options("two"));
    text += fmt::format(
        "build: {{before: c@, requires: [d@], config_settings: {{e: f@}}, abi3: {}, nightly: {}, {}}}\n",
        toss(), toss(), options("/build"));
    text += fmt::format("repair: {{exclude: [g@], {}}}\n",
                        toss() ? "run: h@, " + options("/repair-tool") : "strip: true");
    if (toss()) untested.insert("cp313");
    text += fmt::format("test: {{run: i@, requires: [j@], when: {}, {}}}\n",
                        untested.empty() ? "true" : "python < 3.13", options("/test"));
    text += fmt::format(
        "steps: {{first: {{run: k@, {}}}, last: {{run: l@, needs: [first, wheels], export: true, {}}}}}\n",
        options("/first"), options("/last"));
    text += "publish: {dir: public, run: m@}\n";
  }

  // With the setting of this number changed, if there is one.
  std::string filled(std::ptrdiff_t changed = -1) const {
    std::string result;
    for (const char letter : text) {
      const bool is_changed = letter == '@' && changed-- == 0;
      result += letter != '@' ? letter : static_cast<char>('0' + static_cast<int>(is_changed));
    }
    return result;
  }

 private:
  bool toss() { return random_() % 2 == 0; }

  std::string options(const std::string& step) {
    std::string keys = fmt::format("env: {{A: n@}}, ignore_errors: {}, network: {}", toss(), toss());
    if (toss()) keys += ", rescue: o@, always: p@, caches: [q@]";
    if (toss() || toss()) return keys;
    with_secret.insert(step);
    return keys + ", secrets: [S@]";
  }

  std::mt19937 random_;
};

void for_many_recipes(unsigned count,
                      const std::function<void(const Generated&, const planner::Plan&)>& check) {
  for (unsigned seed = 0; seed < count; ++seed) {
    const Generated generated(seed);
    INFO(generated.text);
    check(generated, Planning().of(generated.filled()));
  }
}

}  // namespace

TEST_CASE("no wheel is delivered or published without its test") {
  for_many_recipes(12, [](const Generated& generated, const planner::Plan& plan) {
    const std::vector<StepId> before_publishing =
        engine::closure_of(plan.graph, {plan.by_name.at("demo/upload")});
    int deliveries = 0;
    for (const StepId id : engine::all_steps(plan.graph)) {
      const engine::Step& step = plan.graph[index_of(id)];
      if (kind_of(step) != "deliver") continue;
      CHECK(std::ranges::count(before_publishing, id) == 1);
      for (const auto& [target, wheel] : step.inputs) {
        ++deliveries;
        if (generated.untested.contains(target.substr(target.size() - 5))) continue;
        const StepId test = plan.by_name.at("demo/" + target + "/test");
        CHECK(plan.graph[index_of(test)].inputs.at("wheels") == wheel);
        CHECK(std::ranges::count(step.watches, test) == 1);
        CHECK(std::ranges::count(step_named(plan, "demo/publishable").watches, test) == 1);
      }
    }
    CHECK(deliveries >= 2);
  });
}

TEST_CASE("a secret anywhere upstream means never shared, and the network never hermetic") {
  for_many_recipes(12, [](const Generated& generated, const planner::Plan& plan) {
    std::vector<bool> tainted;
    for (const engine::Step& step : plan.graph) {
      bool has_secret = !step.skip && std::ranges::any_of(generated.with_secret, [&](const std::string& end) {
        return step.info.name.ends_with(end);
      });
      for (const auto& [name, input] : step.inputs) {
        has_secret = has_secret || tainted[index_of(input)];
        if (contains(plan.graph[index_of(input)].info.not_hermetic, "network"))
          CHECK(!step.info.not_hermetic.empty());
      }
      INFO(step.info.name);
      CHECK(step.traits.shareable == !has_secret);
      tainted.push_back(has_secret);
    }
  });
}

TEST_CASE("changing any one setting changes a key") {
  for_many_recipes(1, [](const Generated& generated, const planner::Plan& plan) {
    const std::vector<Digest> keys = keys_of(plan);
    CHECK(keys_of(Planning().of(generated.filled())) == keys);
    for (std::ptrdiff_t setting = 0; setting < std::ranges::count(generated.text, '@'); ++setting) {
      INFO(generated.filled(setting));
      CHECK(keys_of(Planning().of(generated.filled(setting))) != keys);
    }
  });
}

TEST_CASE("a library and a step of one name keep their own sources") {
  for (const char* kind : {"path", "git"}) {
    Planning planning;
    const planner::Plan& plan =
        planning.of(fmt::format("name: demo\nlibraries: {{x: {{source: {{{0}: a}}, run: r}}}}\nsteps: {{x: "
                                "{{source: {{{0}: b}}, run: r}}}}",
                                kind));
    const std::vector<Digest> keys = keys_of(plan);
    CHECK(keys[index_of(step_named(plan, "demo/x").inputs.at("source"))] !=
          keys[index_of(step_named(plan, "demo/x+2").inputs.at("source"))]);
  }
}

// With WHEELWORKS_PLAN_DUMP set, it writes them all to that file: compare it before and after a refactoring.
TEST_CASE("each shipped recipe ends in deliveries") {
  std::string dump;
  for (const std::string& name : list_folder("recipes")) {
    if (!name.ends_with(".yaml")) continue;
    Planning planning;
    const fs::path path = "recipes/" + name;
    const planner::Plan& plan =
        planning.of(recipe::read_recipe(path), lock::load_lock(recipe::lock_path_for(path)));
    CHECK(std::ranges::count(plan.graph, "deliver", kind_of) > 0);
    for (const auto& [step_name, id] : plan.by_name) {
      const engine::Step& step = plan.graph[index_of(id)];
      std::set<std::string> needs;
      for (const StepId need : step.needs()) needs.insert(plan.graph[index_of(need)].info.name);
      dump += fmt::format("== {} ({}) reuse {} <- {}\n{}", step_name, step.info.title,
                          static_cast<int>(step.traits.reuse), join({needs.begin(), needs.end()}, " "),
                          engine::Manifest{.settings = step.operation->settings()}.text());
    }
  }
  if (const auto file = host_variable("WHEELWORKS_PLAN_DUMP")) write_file(*file, dump);
}

}  // namespace ww::plan
