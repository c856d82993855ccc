#include "exec/needs/need_finder.h"

#include <doctest/doctest.h>

#include "core/base/folder.h"
#include "exec/needs/stand_ins.h"

namespace ww::needs {
namespace {

// How a script that wrote `log` and ended with `result` is judged.
engine::Result concluded(engine::Result result, const std::string& log, lock::Adding adding,
                         const std::set<std::string>& allowed = {}) {
  static const catalog::Catalog catalog;
  recipe::Variant variant;
  variant.repair.allow = allowed;
  const NeedContext step{.catalog = &catalog,
                         .variant = &variant,
                         .adding = adding,
                         .has_stand_ins = true,
                         .builds_wheel = true};
  const TempFolder folder;
  const store::Store store(folder / "cache");
  NeedFinder finder(step);
  finder.take_log(log);
  finder.conclude(result, {.info = {},
                           .store = store,
                           .inputs = {},
                           .cancel = Cancellation::never(),
                           .log = [](std::string_view) {}});
  return result;
}

constexpr const char* missing_header = "a.c:1:10: fatal error: yaml.h: No such file or directory\n";

TEST_CASE("what a stand-in was asked for is a need, and the same words in a log are not") {
  const auto adding = lock::Adding::what_is_asked_for;
  const engine::Result asked = concluded(
      {.findings = {{asks_for::package, "libyaml-devel"}, {asks_for::command, "swig"}}}, "", adding);
  const std::vector<engine::Need> needs = asked.failure.value_or(engine::Failure{}).needs;
  REQUIRE(needs.size() == 2);
  CHECK((needs[0].package == "yaml" && !needs[0].is_tool && !needs[0].is_guess));
  CHECK((needs[1].package == "swig" && needs[1].is_tool));
  CHECK(!concluded({}, "[wheelworks: it asks for the package libyaml-devel]\n", adding).failure);
}

TEST_CASE("a header in the log is a guess, which only --learn may try") {
  const engine::Result failed{.failure = engine::Failure{.exit_code = 1}};
  const auto needs_with = [&](lock::Adding adding) {
    return concluded(failed, missing_header, adding).failure.value_or(engine::Failure{}).needs;
  };
  CHECK(needs_with(lock::Adding::what_is_asked_for).empty());
  const std::vector<engine::Need> needs = needs_with(lock::Adding::anything);
  REQUIRE(needs.size() == 1);
  CHECK((needs[0].package == "yaml" && needs[0].is_guess && needs[0].missed == "yaml.h"));
}

TEST_CASE("going on without a package meets a guard, and without a header a warning") {
  const engine::Result went_on{.findings = {{asks_for::package, "no-such-thing"}}};
  const auto adding = lock::Adding::what_is_asked_for;
  CHECK(concluded(went_on, "", adding).failure.value_or(engine::Failure{}).guard == "missing-package");
  const engine::Result allowed = concluded(went_on, missing_header, adding, {"missing-package"});
  REQUIRE(allowed.warnings.size() == 2);
  CHECK((allowed.warnings[0].kind == "missing-package" && allowed.warnings[0].subject == "no-such-thing"));
  CHECK((allowed.warnings[1].kind == "missing-feature" && allowed.warnings[1].subject == "yaml"));
}

}  // namespace
}  // namespace ww::needs
