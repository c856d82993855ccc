#include "model/recipe/recipe.h"

#include <doctest/doctest.h>
#include <fmt/core.h>

#include <random>
#include <set>

#include "core/base/folder.h"
#include "core/base/process.h"
#include "core/base/text.h"
#include "support/errors.h"

namespace ww::recipe {
namespace {

using testing::error_from;
using Words = std::vector<std::string>;

Recipe parsed(const std::string& text, const Variables& set = {}) {
  return parse_recipes({{"tests/unit/recipe/r.yaml", text}}, {.set = set, .date = "20260102"}).front();
}

std::string refusal(const std::string& text, const Variables& set = {}) {
  return error_from([&] { parsed(text, set); }).message();
}

Words texts(const std::vector<Located>& items) {
  Words result;
  for (const Located& item : items) result.push_back(item.text);
  return result;
}

Words labels(const std::string& matrix) {
  Words result;
  for (const Variant& each : parsed("name: a\nsource: {path: .}\nmatrix: " + matrix).variants)
    result.push_back(each.label);
  return result;
}

// Run with WHEELWORKS_ACCEPT=1 to rewrite the .txt files.
TEST_CASE("each bad recipe gives its recorded message") {
  const fs::path folder = "tests/unit/recipe/bad";
  int count = 0;
  for (const fs::path name : list_folder(folder)) {
    if (name.extension() != ".yaml") continue;
    const Error error =
        error_from([&] { parse_recipes({read_recipe(folder / name)}, {.date = "20260102"}); });
    const std::string message = replace_all(error.message(), folder.string() + "/", "") + "\n";
    const fs::path golden = (folder / name).replace_extension(".txt");
    if (host_variable("WHEELWORKS_ACCEPT")) write_file(golden, message);
    CHECK(error.fault() == Fault::input);
    CHECK(message == read_file(golden));
    ++count;
  }
  CHECK(count > 10);
}

TEST_CASE("the smallest recipe, and its defaults") {
  const Recipe recipe = parsed("name: demo\npython: [3.10, 3.14t]\nsource: {pypi: Demo}");
  REQUIRE(recipe.variants.size() == 1);
  const Variant& variant = recipe.variants[0];
  CHECK(variant.label.empty());
  CHECK(texts(variant.images) == Words{"manylinux_2_28"});
  CHECK(texts(variant.pythons) == Words{"3.10", "3.14t"});
  CHECK(std::get<PypiSource>(variant.source.value().origin).requirement == "Demo");
  CHECK(variant.build.options.cache);
  CHECK(variant.build.options.network == Network::unstated);
  CHECK(variant.build.options.when.holds({}));
  CHECK(variant.test_for({}).run.empty());
  CHECK_FALSE(recipe.publish);
}

TEST_CASE("the wheel sections") {
  const Recipe recipe = parsed(R"(
name: demo
source: {git: [../repo, "me@host.example:x.git"], ref: main, submodules: no, version: "1+${{ commit }}"}
libraries:
  top: {needs: base, run: make, source: {url: "https://h.example/t-1.tar.gz?x=1"}, license_files: COPYING}
  base: {package: zlib}
build:
  requires: [cython<3.2]
  constraints: recipe_test.cpp
  config_settings: {tag: "${{ python_tag }}"}
  files: [{url: "https://h.example/get", name: a.zip}]
  nightly: true
  max_size: 2M
repair: {exclude: [libcuda.so.*], strip: true, tag: manylinux_2_28}
test: {run: pytest, retries: 2, timeout: 90s, quarantine: {reason: races, when: python == 3.14t}}
publish: {dir: out/, keep: 7, run: twine, secrets: TOKEN}
)");
  const Variant& variant = recipe.variants[0];
  const Source source = variant.source.value();
  const auto& git = std::get<GitSource>(source.origin);
  CHECK(git.urls == Words{recipe.folder.parent_path() / "repo", "me@host.example:x.git"});
  CHECK_FALSE(git.submodules);
  CHECK(source.version.expand({{"commit", "abc"}}) == "1+abc");
  CHECK(variant.libraries[0].packages == std::vector<std::string>{"zlib"});
  const Download download = std::get<Download>(variant.libraries[1].source.value().origin);
  CHECK(download.file_name == "t-1.tar.gz");
  CHECK_FALSE(download.sha256);
  CHECK(variant.build.requirements.constraints.at(0).path == recipe.folder / "recipe_test.cpp");
  CHECK(variant.build.config_settings.find("tag")->second.expand({{"python_tag", "cp39"}}) == "cp39");
  CHECK(variant.build.files.at(0).file_name == "a.zip");
  CHECK(variant.build.max_size == 2U << 20U);
  CHECK(variant.repair.exclude == Words{"libcuda.so.*"});
  const StepOptions options = variant.tests.at(0).options;
  CHECK(options.retries == 2);
  CHECK(options.timeout == Seconds(90));
  CHECK(options.quarantine.value().when.holds({{"python", "3.14t"}}));
  CHECK(recipe.publish.value().dir == recipe.folder / "out");
  CHECK(recipe.publish.value().options.network == Network::host);
}

TEST_CASE("--set beats the record, which beats vars; values are never parsed again") {
  const std::string text = R"(
name: demo-${{ a }}
vars: {a: one, b: two, c: "${{ b }}+${{ name }}", wait: 5}
matrix: [{label: x}, {label: y, b: three, python: "3.9, 3.10"}]
steps:
  s:
    run: ${{a}} ${{ c }} ${{ date }} $${{ a }} ${HOME} ${{ arch }}
    timeout: ${{ wait }}s
)";
  const auto script = [](const Variant& variant) {
    return variant.steps[0].run.expand({{"arch", "x86_64"}});
  };
  const Recipe recipe = parsed(text);
  CHECK(script(recipe.variants[0]) == "one two+demo-one 20260102 ${{ a }} ${HOME} x86_64");
  CHECK(script(recipe.variants[1]).starts_with("one three+demo-one"));
  CHECK(texts(recipe.variants[1].pythons) == Words{"3.9", "3.10"});
  CHECK(recipe.variants[0].steps[0].options.timeout == Seconds(5));
  const Recipe changed = parsed(text, {{"b", "[${{ arch }}: #"}, {"date", "20240229"}});
  CHECK(script(changed.variants[1]).starts_with("one [${{ arch }}: #+demo-one 20240229"));
  CHECK(contains(refusal(text, {{"wiat", "1"}}), "did you mean `wait`?"));
  CHECK(contains(refusal(text, {{"date", "20230229"}}), "is not a date"));
  CHECK(contains(refusal(text, {{"python", "3.9"}}), "--python"));
}

TEST_CASE("a record is named after as few leading values as tell it apart") {
  CHECK(labels("[{v: 2.1, n: a}, {v: 2.2, n: a}]") == Words{"2.1", "2.2"});
  CHECK(labels("[{v: 2, n: a b}, {v: 2, n: c/d}]") == Words{"2-a_b", "2-c_d"});
  CHECK(labels("[{v: 2, label: old}, {python: [3.9, 3.10]}, {v: ..}]") == Words{"old", "3.9-3.10", "_."});
}

TEST_CASE("a record's section replaces the recipe's") {
  const Recipe recipe = parsed(
      "name: a\nsource: {path: .}\ntest: {run: all, extras: [x]}\n"
      "matrix: [{v: 1}, {v: 2, image: other, test: {run: 'few ${{ v }}'}}]");
  CHECK(recipe.variants[0].tests.at(0).extras == Words{"x"});
  CHECK(recipe.variants[1].tests.at(0).extras.empty());
  CHECK(recipe.variants[1].tests.at(0).run.expand({}) == "few 2");
  CHECK(texts(recipe.variants[1].images) == Words{"other"});
}

TEST_CASE("each Python gets the first test that applies to it") {
  const std::string start = "name: a\nsource: {path: .}\ntest: ";
  const Recipe recipe = parsed(start + "[{when: python < 3.11, run: old}, {when: python < 3.14, run: new}]");
  const auto test_for = [&](const char* python) { return recipe.variants[0].test_for({{"python", python}}); };
  CHECK(test_for("3.9").run.expand({}) == "old");
  CHECK(test_for("3.12").run.expand({}) == "new");
  CHECK_FALSE(test_for("3.14").options.when.holds({{"python", "3.14"}}));
  CHECK(contains(refusal(start + "[{run: one}, {run: two}]"), "would never run"));
}

TEST_CASE("recipes that are loaded together share --set and report together") {
  const RecipeText one{"one.yaml", "name: one\nvars: {v: 1}\nsteps: {s: {run: x}}"};
  const RecipeText two{"two.yaml", "name: two\nsteps: {s: {run: x}}"};
  CHECK(parse_recipes({one, two}, {.set = {{"v", "2"}}}).size() == 2);
  const std::string message =
      error_from([&] { parse_recipes({{"a.yaml", "["}, one, {"copy.yaml", one.text}}, {}); }).message();
  CHECK(contains(message, "a.yaml:1:1"));
  CHECK(contains(message, "one.yaml is also called `one`"));
}

TEST_CASE("steps come after those they need, in any written order") {
  for (unsigned seed = 0; seed < 30; ++seed) {
    std::mt19937 random(seed);
    Words lines;
    for (unsigned i = 0; i < 20; ++i) {
      Words needs;
      for (unsigned j = 0; j < i; ++j) {
        if (random() % 4 == 0) needs.push_back(fmt::format("s{}", j));
      }
      lines.push_back(fmt::format("  s{}: {{run: x, needs: [{}]}}\n", i, join(needs, ", ")));
    }
    std::shuffle(lines.begin(), lines.end(), random);
    const Recipe recipe = parsed("name: a\nsteps:\n" + join(lines, ""));
    std::set<std::string> done;
    for (const Step& step : recipe.variants[0].steps) {
      for (const std::string& need : step.needs) CHECK(done.contains(need));
      done.insert(step.name);
    }
    CHECK(done.size() == lines.size());
  }
}

TEST_CASE("variables cannot multiply text without bound") {
  std::string text = "name: a\nsteps: {s: {run: x}}\nvars:\n  v0: xxxxxxxx\n";
  for (int i = 1; i < 50; ++i) text += fmt::format("  v{0}: ${{{{ v{1} }}}}${{{{ v{1} }}}}\n", i, i - 1);
  CHECK(contains(refusal(text), "passes the limit"));
}

TEST_CASE("conditions") {
  const auto holds = [](const std::string& condition, const std::string& python = "3.10") {
    const Recipe recipe = parsed(
        "name: a\nvars: {flag: no, channel: nightly, blank: ''}\nsteps:\n  s:\n"
        "    each: python\n    run: x\n    when: |\n      " +
        condition);
    return recipe.variants[0].steps[0].options.when.holds({{"python", python}});
  };
  for (const std::string condition :
       {"true", "python > 3.9", "python>=3.10", "python <= 3.10.0", "python != 3.1", "not flag", "not blank",
        "channel == 'nightly'", "python in [3.9, '3.10',]", "python not in []", "'night' in channel",
        "true or false and false", "not (true and false)", "${{ channel == \"nightly\" }}",
        "'${{ channel }}!' == 'nightly!'", "2.0rc1 < 2.0", "2.0.dev3 < 2.0a1", "2.0.post1 > 2.0",
        "date > 20251231"}) {
    CHECK_MESSAGE(holds(condition), condition);
    CHECK_MESSAGE(!holds("not (" + condition + ")"), condition);
  }
  CHECK(holds("python <= 3.14 and python >= 3.14 and python != 3.14", "3.14t"));
}

TEST_CASE("a lock lies beside its recipe") {
  CHECK(lock_path_for("a/demo.yaml") == "a/demo.lock");
  CHECK(lock_path_for("demo.yml") == "demo.lock");
  CHECK(lock_path_for("demo-1.2") == "demo-1.2.lock");
}

}  // namespace
}  // namespace ww::recipe
