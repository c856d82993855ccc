#include <doctest/doctest.h>

#include <ostream>

#include "core/base/folder.h"
#include "core/base/text.h"
#include "reporting/report/formats.h"
#include "reporting/report/test_cases.h"

namespace ww::report {
namespace {

const std::string runners_file = R"(<testsuites><testsuite name="outer"><testsuite name="inner">
<testcase name="good" time="1,234.5"><properties><property name="a"/></properties></testcase></testsuite>
<testcase classname="t.A" name="bad" time="nan"><failure message="a &lt; b"><![CDATA[<trace>]]></failure>
<error message="later">teardown</error><system-out>hunter&#50;hunter2</system-out></testcase>
<testcase classname="t.A" name="later"><skipped message="not yet"/></testcase></testsuite></testsuites>)";

// A run of one test, which left these files.
Run run_of_test(engine::Status status, const std::map<std::string, std::string>& files) {
  const TempFolder folder;
  const store::Store store(folder / "cache", Cancellation::never());
  store::Tree tree;
  for (const auto& [name, text] : files) tree.add(name, store.put_entry(text));
  StepRecord step{.info = {.name = "demo/cp312/test", .recipe = "demo", .target = "cp312", .is_test = true},
                  .outcome = {.status = status, .output = store.put_tree(tree)}};
  if (status != engine::Status::ok) {
    step.outcome.failure = {.output = std::exchange(step.outcome.output, std::nullopt)};
    step.cause.emplace();
  }
  Run run{.unix_millis = 1798175464000, .steps = {step}};
  gather_test_cases(run, store, nullptr, engine::SecretMask({"hunter2hunter2"}));
  return run;
}

TEST_CASE("a test's own cases join junit.xml with their results, and without secrets") {
  const Run run = run_of_test(engine::Status::failed, {{"deep/results.xml", runners_file}});
  const std::string xml = format_junit(run);
  CHECK(contains(xml, R"(name="demo/cp312/test cases" tests="3" failures="1" errors="0" skipped="1")"));
  CHECK(!contains(xml, "hunter"));
  const std::vector<TestCase> cases = parse_junit(xml).back().cases;
  REQUIRE(cases.size() == 3);
  CHECK(cases[0].class_name == "demo.cp312.t.A");
  CHECK(cases[0].message == "a < b");
  CHECK(cases[0].details == "<trace>\nteardown");
  CHECK(cases[0].seconds == 0);
  CHECK(cases[2].class_name == "demo.cp312.inner");
  CHECK(cases[2].seconds == 1234.5);
}

TEST_CASE("the failed cases of an ignored test count as skipped") {
  CHECK(contains(format_junit(run_of_test(engine::Status::ignored, {{"a.xml", runners_file}})),
                 R"(tests="3" failures="0" errors="0" skipped="2")"));
}

TEST_CASE("so do those of a rescued test") {
  Run run = run_of_test(engine::Status::ok, {{"a.xml", runners_file}});
  run.steps[0].outcome.rescued = true;
  CHECK(contains(format_junit(run), R"(tests="3" failures="0" errors="0" skipped="2")"));
}

TEST_CASE("a damaged file gives a warning, and other XML is passed over") {
  const Run run =
      run_of_test(engine::Status::ok,
                  {{"coverage.xml", "<coverage><testsuite><testcase/></testsuite></coverage>"},
                   {"cut.xml", runners_file.substr(0, 200)},
                   {"entities.xml", "<!DOCTYPE a [<!ENTITY b 'c'>]><testsuite><testcase/></testsuite>"},
                   {"latin.xml",
                    "<?xml version='1.0' encoding='ISO-8859-1'?><testsuite>"
                    "<testcase name='\xe9'/></testsuite>"}});
  REQUIRE(run.steps[0].test_cases.size() == 1);
  CHECK(run.steps[0].test_cases[0].name == "\u00e9");
  REQUIRE(run.notes.size() == 1);
  CHECK(run.notes[0].text.starts_with("warning: junit.xml lacks the cases in $OUT/cut.xml: line 3"));
}

TEST_CASE("the cases are restored from the junit.xml of the same run, and of no other") {
  const TempFolder folder;
  Run run = run_of_test(engine::Status::failed, {{"a.xml", runners_file}});
  write_file(folder / "junit.xml", format_junit(run));
  run.steps[0].test_cases.clear();
  Run later = run;
  later.unix_millis += 1000;
  restore_test_cases(run, folder.path());
  restore_test_cases(later, folder.path());
  CHECK(format_junit(run) == read_file(folder / "junit.xml"));
  CHECK(later.steps[0].test_cases.empty());
}

}  // namespace
}  // namespace ww::report
