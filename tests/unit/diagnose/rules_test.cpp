#include "reporting/diagnose/rules.h"

#include <doctest/doctest.h>

#include "core/base/folder.h"
#include "core/base/text.h"
#include "reporting/diagnose/diagnoser.h"
#include "support/errors.h"

namespace ww::diagnose {
namespace {

Rules rules_in(const std::string& text) {
  const TempFolder folder;
  write_file(folder / "rules.yaml", text);
  return load_rules(folder / "rules.yaml");
}

TEST_CASE("a user's rule outranks the built-in ones, and may silence a line") {
  const Diagnoser diagnoser(
      rules_in("rules:\n- {pattern: no licence, kind: licence-server, hint: call Ann}\n"
               "- {pattern: '^a\\.c', ignore: true}\n"));
  const Cause cause = diagnoser.read("b.c:1:1: error: x\nthere is no licence\n");
  CHECK((cause.kind == "licence-server" && cause.line == 2 && cause.hint == "call Ann"));
  CHECK(diagnoser.read("a.c:1:1: error: x\nb.c:1:1: error: y\n").line == 2);
}

TEST_CASE("every fault of a rules file is shown with its line") {
  const Error error = testing::error_from([] {
    rules_in(
        "rules:\n- {pattern: '(?=a)', kind: a}\n- {pattern: '', kind: a}\n- {pattern: a, kind: Two Words}\n");
  });
  CHECK(error.fault() == Fault::input);
  for (const char* place : {"rules.yaml:2:", "rules.yaml:3:", "rules.yaml:4:"})
    CHECK(contains(error.message(), place));
}

}  // namespace
}  // namespace ww::diagnose
