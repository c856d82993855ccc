// The planner, with made-up answers in place of the world and the sandbox.
#include <doctest/doctest.h>
#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <random>

#include "core/base/folder.h"
#include "core/base/process.h"
#include "core/base/text.h"
#include "core/engine/manifest.h"
#include "model/lock/entries.h"
#include "net/fetch/fetcher.h"
#include "steps/plan/build_description.h"
#include "steps/plan/make_plan.h"
#include "steps/python/project.h"
#include "steps/release/deliver.h"

namespace ww::plan {
namespace {

std::string kind_of(const engine::Step& step) {
  return step.operation->settings().at("operation");
}

lock::Entry made_up_answer(const engine::Step& query) {
  const std::string kind = kind_of(query);
  const Digest digest = engine::Manifest{.settings = query.operation->settings()}.key();
  const lock::PinnedFile file{.name = "made", .version = "1", .file = "made-1-0.tar.bz2", .sha256 = digest};
  if (kind == "describe project") {
    const char* backend = contains(query.info.name, "rusty") ? "maturin" : "b";
    return python::PythonProject{.backend = backend, .build_requirements = {backend}, .has_build_files = true}
        .to_entry();
  }
  if (kind == "read wheel") {
    const std::string name = query.info.title.substr(query.info.title.rfind(' ') + 1);
    return {.files = {{.name = name, .version = "1", .file = name + "-1-py3-none-any.whl"}}};
  }
  if (kind == "resolve wheels") {
    std::vector<std::string> own;
    for (const std::string& line : split_lines(query.operation->settings().at("question"))) {
      if (line.starts_with("--own=")) own.push_back(line.substr(line.find('=') + 1));
    }
    lock::Entry entry{.files = {file}};
    entry.files[0].file = "made-1-py3-none-any.whl";
    if (!own.empty()) entry.facts[lock::PinnedResolution::own_fact] = lock::join_fact(own);
    return entry;
  }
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

  fs::path folder() const { return folder_.path(); }
  std::vector<recipe::Recipe> load(const std::vector<std::string>& texts,
                                   recipe::LoadOptions options = {}) const {
    std::vector<recipe::RecipeText> files;
    for (const std::string& text : texts) files.push_back({.path = folder_ / "demo.yaml", .text = text});
    options.date = "20260101";
    return recipe::parse_recipes(files, options);
  }

  const planner::Plan& of(const std::string& text) { return of(load({text})); }

  // The locks are read as `policy` says, and never written.
  const planner::Plan& of(std::vector<recipe::Recipe> recipes, lock::LockPolicy policy = {}) {
    recipes_ = std::move(recipes);
    lock::LockFiles& locks = locks_.emplace(recipes_, std::move(policy));
    local_sources_ = source::LocalSources(source::OwnFiles{});
    plan_ = {};
    do {
      for (const planner::Query& query : plan_.ready_queries()) {
        lock::Answers& known = locks.answers().at(query.recipe);
        INFO(plan_.graph[index_of(query.step)].info.name);
        REQUIRE(!(known.is_frozen && query.for_lock));
        lock::Entry& entry = (query.for_lock ? known.lock : known.for_this_run).entries[query.entry];
        entry = made_up_answer(plan_.graph[index_of(query.step)]);
        entry.asked = query.asked;
      }
      plan_ = make_plan(recipes_, locks.answers(), options_, services_);
    } while (!plan_.queries.empty());
    for (const auto& [recipe, pinned] : plan_.pinned) locks.note_use(recipe, pinned, {});
    return plan_;
  }

  // The last plan's pins, as under --locked.
  lock::LockPolicy locked() const {
    std::map<std::string, lock::Lock> locks;
    for (const recipe::Recipe& recipe : recipes_) locks[recipe.name] = locks_.value().used(recipe.name);
    return {.frozen = true, .given = locks};
  }

  Json describe(const std::string& step) const {
    const auto pins = locked().given.value();
    const RunInputs run{
        .plan = plan_,
        .recipes = recipes_,
        .options = options_,
        .pins_of = [&](const std::string& name) -> const lock::Lock& { return pins.at(name); }};
    return describe_build(run, plan_.by_name.at(step));
  }

  PlanOptions& options() { return options_; }

 private:
  TempFolder folder_;
  store::Store store_{folder_ / "cache"};
  fetch::Fetcher fetcher_{store_, {}};
  script::Services services_{{.fetcher = fetcher_}};
  release::Destination destination_{folder_ / "out", {}};
  source::LocalSources local_sources_{source::OwnFiles{}};
  PlanOptions options_{.local_sources = local_sources_, .destination = &destination_};
  std::vector<recipe::Recipe> recipes_;
  std::optional<lock::LockFiles> locks_;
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

Digest key_of(const planner::Plan& plan, const std::string& name) {
  return keys_of(plan)[index_of(plan.by_name.at(name))];
}

// The steps that targets share are left out, since of two with one name the later gets a number.
std::map<std::string, std::string> keys_of_targets(const planner::Plan& plan) {
  const std::vector<Digest> keys = keys_of(plan);
  std::map<std::string, std::string> named;
  for (const auto& [name, id] : plan.by_name) {
    if (!plan.graph[index_of(id)].info.target.empty()) named[name] = keys[index_of(id)].hex();
  }
  return named;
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

TEST_CASE("the order of recipes, matrix records and Pythons changes no key") {
  std::vector<std::string> records{
      "{label: a, tools: [make], build: {requires: [base]}}",
      "{label: b, tools: [cmake], prepare: {run: p, requires: ['tool @ https://h/tool.tar.gz']}}",
      "{label: c, libraries: {z: {package: zlib}}, test: {run: t, requires: [plug]}}"};
  std::vector<std::string> pythons{"3.11", "3.12"};
  const auto texts = [&] {
    const std::string common =
        fmt::format("source: {{url: 'https://h/x.tar.gz'}}\npython: [{}]\n", join(pythons, ", "));
    return std::vector<std::string>{
        common + fmt::format("name: demo\nmatrix: [{}]", join(records, ", ")),
        common + "name: base\nprepare: q\nlibraries: {one: {run: r}}",
        common + "name: plug\nbuild: {requires: [base]}\ntest: {run: t, requires: [demo]}"};
  };
  Planning first;
  const auto expected = keys_of_targets(first.of(first.load(texts())));
  CHECK(expected.contains("demo/b-cp312/tool-build"));
  for (unsigned seed = 0; seed < 4; ++seed) {
    std::mt19937 random(seed);
    std::ranges::shuffle(records, random);
    std::ranges::shuffle(pythons, random);
    std::vector<std::string> shuffled = texts();
    std::ranges::shuffle(shuffled, random);
    INFO(join(shuffled, "\n\n"));
    Planning again;
    const auto keys =
        keys_of_targets(again.of(first.load(shuffled), seed % 2 == 0 ? first.locked() : lock::LockPolicy{}));
    CHECK(keys.size() == expected.size());
    for (const auto& [name, key] : keys) {
      INFO(name);
      // Of records that fit equally well, the first serves the other recipes.
      const bool has_other_demo =
          !contains(records.front(), "label: a") && name.starts_with("plug/") && contains(name, "test");
      if (!has_other_demo) CHECK(key == expected.at(name));
    }
  }
}

TEST_CASE("a requirement is built in its asker's system, with none of its settings") {
  const auto key_with = [](const std::string& top, const std::string& build = "",
                           const std::set<std::string>& allowed = {}) {
    Planning planning;
    const std::string text = fmt::format(
        "name: demo\npython: 3.12\nsource: {{url: 'https://h/x.tar.gz'}}\n"
        "build: {{requires: ['rusty @ https://h/rusty.tar.gz'], {}}}\n{}",
        build, top);
    return key_of(planning.of(planning.load({text}, {.allowed = allowed})), "demo/cp312/rusty-repair");
  };
  const Digest plain = key_with("");
  for (const char* build : {"ccache: false", "ccache: true", "network: true",
                            "env: {CIBUILDWHEEL: 1}, before: b, nightly: true, config_settings: {a: b}"}) {
    INFO(build);
    CHECK(key_with("", build) == plain);
  }
  for (const char* top :
       {"cibuildwheel: true", "repair: {allow: [cross, rust-toolchain, missing-download], debug: split}"}) {
    INFO(top);
    CHECK(key_with(top) == plain);
  }
  for (const char* top : {"tools: [make]", "prepare: p", "libraries: {one: {run: r}}"}) {
    INFO(top);
    CHECK(key_with(top) != plain);
  }
  CHECK(key_with("", "", {"cross"}) != plain);
}

TEST_CASE("a wheel's build is planned again from its description alone") {
  Planning first;
  write_file(first.folder() / "fix.patch", "not UTF-8: \xff\n");
  first.options().pythons = {"3.11", "3.12"};
  const std::string source = "source: {git: 'https://h/r', patches: [fix.patch]}\n";
  const planner::Plan& plan = first.of(first.load(
      {source +
           "name: demo\npython: [3.12, 3.13]\nvars: {v: 1}\nprepare: p\nlibraries: {z: {package: zlib}}\n"
           "build: {before: 'b ${{ v }}', requires: [base], nightly: true}",
       source + "name: base\npython: 3.12", source + "name: night\npython: 3.12\nbuild: {nightly: true}",
       source + "name: other\npython: 3.11\nvars: {w: 1}"},
      {.set = {{"v", "2"}, {"w", "2"}}, .allowed = {"native-cpu"}}));
  const Json description = first.describe("demo/cp312/repair");
  CHECK(!contains(description.dump(), first.folder().native()));
  CHECK(!contains(description.dump(), "\"other\""));

  const DescribedBuild read(Json::parse(description.dump()));
  Planning again;
  again.options().pythons = read.pythons;
  again.options().architectures = read.architectures;
  const planner::Plan& second = again.of(read.load_recipes({}), read.lock_policy());
  // The keys differ, since a rebuild fetches with a Python of wheelworks' own choice.
  const auto scripts_of = [&](const planner::Plan& each) {
    std::map<std::string, engine::Settings> scripts;
    for (const StepId id : engine::closure_of(each.graph, {each.by_name.at(read.step)})) {
      const engine::Step& step = each.graph[index_of(id)];
      if (!step.info.target.empty() || step.info.has_shell || contains(step.info.name, "patch"))
        scripts[step.info.name] = step.operation->settings();
    }
    return scripts;
  };
  CHECK(scripts_of(plan).size() > 10);
  CHECK(scripts_of(second) == scripts_of(plan));
  CHECK_THROWS_AS(DescribedBuild{Json::parse("{}")}, Error);
}

// With WHEELWORKS_PLAN_DUMP set, it writes them all to that file: compare it before and after a refactoring.
TEST_CASE("each shipped recipe ends in deliveries") {
  std::string dump;
  for (const std::string& name : list_folder("recipes")) {
    if (!name.ends_with(".yaml")) continue;
    Planning planning;
    const fs::path path = "recipes/" + name;
    const planner::Plan& plan =
        planning.of(recipe::parse_recipes({recipe::read_recipe(path)}, {.date = "20260101"}));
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
