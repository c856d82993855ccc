#include <doctest/doctest.h>

#include <random>

#include "app/cibuildwheel/workflows/expression.h"
#include "app/cibuildwheel/workflows/job_matrix.h"
#include "app/cibuildwheel/workflows/run_step.h"

namespace ww::cibuildwheel {
namespace {

using Words = std::vector<std::string>;

std::string filled(const std::string& text) {
  const Json contexts =
      partly_known({{"matrix", {{"os", "Ubuntu-24.04"}, {"n", "2"}, {"off", false}, {"list", {"a", "b"}}}},
                    {"github", partly_known({{"ref", "refs/tags/v${{ the tag }}"}})}});
  recipe::ExpansionBudget budget;
  return Evaluator(contexts, budget).text({.kind = yaml::Node::Kind::scalar, .text = text});
}

std::string combinations(const char* matrix) {
  return Json(combinations_of(Json::parse(matrix))).dump();
}

ScriptEffects followed(const std::string& script) {
  recipe::ExpansionBudget budget;
  return follow_script(script, {{"ARCH", "s390x"}, {"EMPTY", ""}, {"REF", "refs/tags/${{ the tag }}"}}, {},
                       "top", {.read = [](const std::string&) { return std::nullopt; }}, budget);
}

std::string written(const std::string& script) {
  const std::string value = followed(script).variables["CIBW_A"];
  return is_unknown(value) ? "unknown" : value;
}

TEST_CASE("expressions have GitHub's values") {
  CHECK(filled("a ${{ matrix.os }} ${{matrix.absent}}b") == "a Ubuntu-24.04 b");
  CHECK(filled("${{ matrix.off && 'x' || 'it''s }}' }}") == "it's }}");
  CHECK(filled("${{ matrix.OS == 'ubuntu-24.04' && matrix.n == 2 && matrix.n < 10 }}") == "true");
  CHECK(filled("${{ contains(matrix.list, 'B') }} ${{ contains(matrix.os, 'arm') }}") == "true false");
  CHECK(filled("${{ format('{{{0}-{1}}}', matrix['list'][1], 3) }}") == "{b-3}");
  CHECK(filled("${{ join(fromJSON('[1, \"x\"]'), '+') }}") == "1+x");
  CHECK(filled("${{ !endsWith(matrix.os, '04') || (matrix.absent == '') }}") == "true");
  CHECK(filled("${{ case(matrix.off, 'a', true, 'b', 'c') }}") == "b");
}

TEST_CASE("what only a run knows stays unknown, unless it cannot matter") {
  CHECK(filled("A=${{ secrets.A }}") == "A=${{ secrets.A }}");
  CHECK(filled("${{ needs.a.outputs.b && 'x' || 'y' }}") == "${{ needs.a.outputs.b && 'x' || 'y' }}");
  CHECK(filled("${{ secrets.A && false }} ${{ true || secrets.A }}") == "false true");
  CHECK(filled("${{ startsWith(github.ref, 'refs/tags/') }} ${{ github.ref == 'refs/heads/main' }}") ==
        "true false");
  for (const char* each : {"github.ref", "github.ref == 'refs/tags/v1'", "endsWith(github.ref, 'rc')",
                           "hashFiles('a')", "a b", "("})
    CHECK(is_unknown(filled("${{ " + std::string(each) + " }}")));
}

TEST_CASE("a matrix is expanded as GitHub documents it") {
  CHECK(combinations(R"({"a": [1, 2], "b": ["x", "y"], "exclude": [{"a": 2, "b": "x"}]})") ==
        R"([{"a":1,"b":"x"},{"a":1,"b":"y"},{"a":2,"b":"y"}])");
  CHECK(
      combinations(R"({"a": [1, 2], "include": [{"c": 1}, {"a": 2, "c": 2}, {"a": 3}, {"a": 3, "c": 4}]})") ==
      R"([{"a":1,"c":1},{"a":2,"c":2},{"a":3},{"a":3,"c":4}])");
  CHECK(combinations(R"({"include": [{"a": 1}, {"b": 2}]})") == R"([{"a":1},{"b":2}])");
  CHECK(combinations(R"({"p": [{"os": "x", "n": 1}, {"os": "y"}], "exclude": [{"p": {"os": "x"}}]})") ==
        R"([{"p":{"os":"y"}}])");
  CHECK(combinations_of("${{ needs.a.outputs.b }}") == std::vector{partly_known()});
}

TEST_CASE("a script's variables for later steps follow its conditions") {
  const std::string out = " >> \"$GITHUB_ENV\"\n";
  CHECK(written("X=\"$ARCH b\" # it's\necho \"CIBW_A=$X\"" + out) == "s390x b");
  CHECK(written("if [ -n \"$EMPTY\" ]; then X=1; elif [[ $ARCH == s3* && a != b ]]\nthen X=2; else X=3; "
                "fi\necho CIBW_A=$X" +
                out) == "2");
  CHECK(written("[[ $REF == refs/tags/* ]] && echo CIBW_A=tag | tee -a $GITHUB_ENV || echo CIBW_A=no" +
                out) == "tag");
  CHECK(written("{ echo 'CIBW_A<<END'; echo one; echo two; echo END; }" + out) == "one\ntwo");
  CHECK(written("cat <<END" + out + "CIBW_A=\"$ARCH\"\nEND\n") == "\"s390x\"");
  CHECK(written("test $ARCH = arm || exit 0\necho CIBW_A=1" + out).empty());
  for (const char* script :
       {"echo \"CIBW_A=$(nproc)\"", "grep -q a b && echo CIBW_A=1", "python -c 'print(\"CIBW_A=1\")'"})
    CHECK(written(script + out) == "unknown");
  CHECK(written("for x in a b; do echo CIBW_A=1" + out + "done") == "unknown");
  CHECK(written("case $ARCH in\n s390x) X=1;;\n *) X=2;;\nesac\necho CIBW_A=$X" + out) == "1");
}

TEST_CASE("a script's calls of cibuildwheel are found behind their launchers") {
  const ScriptEffects effects = followed(
      "pip install 'cibuildwheel[uv]==3.1.4'\nmake headers\nexport CIBW_A=1\nLOCAL=2\ncd sub &&\n"
      "CIBW_B=2 python -m cibuildwheel \\\n  --archs $ARCH . 2>&1\necho cibuildwheel done\n");
  REQUIRE(effects.calls.size() == 1);
  const ShellCall& call = effects.calls.front();
  CHECK(call.arguments == Words{"--archs", "s390x", "."});
  CHECK(call.variables.at("CIBW_A") + call.variables.at("CIBW_B") == "12");
  CHECK(!call.variables.contains("LOCAL"));
  CHECK(call.folder == "top/sub");
  CHECK(effects.version == "==3.1.4");
  CHECK(effects.changes == Words{"make headers"});
  CHECK(followed("uvx --from cibuildwheel==3.0 cibuildwheel x").calls.at(0).arguments == Words{"x"});
  CHECK(followed("A=$(cibuildwheel --print-build-identifiers | grep cp)").calls.at(0).filters ==
        std::vector<Words>{{"grep", "cp"}});
}

TEST_CASE("no text makes the readers fail") {
  const Words pieces{"if ",
                     "fi\n",
                     "then ",
                     "[[ ",
                     "]] ",
                     "[ ",
                     "$(",
                     ")",
                     "'",
                     "\"",
                     "${{",
                     "}}",
                     "cibuildwheel ",
                     "| ",
                     "&& ",
                     "{ ",
                     "}",
                     "<<E\n",
                     "E\n",
                     ">> $GITHUB_ENV",
                     "echo ",
                     "cd",
                     " ",
                     "!",
                     ",",
                     "format(",
                     "a=",
                     ";",
                     "\\",
                     "tee",
                     "done\n",
                     "#"};
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed, cert-msc32-c, cert-msc51-cpp)
  for (int round = 0; round < 3000; ++round) {
    std::string text;
    for (int count = 0; count < 12; ++count) text += pieces[random() % pieces.size()];
    CHECK_NOTHROW(followed(text));
    CHECK_NOTHROW(filled("${{ " + text + " }}"));
  }
}

}  // namespace
}  // namespace ww::cibuildwheel
