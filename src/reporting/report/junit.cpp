// Writes junit.xml, in the dialect that Jenkins reads.
#include <fmt/core.h>

#include <algorithm>

#include "core/base/lines.h"
#include "core/base/log.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "reporting/diagnose/printable.h"
#include "reporting/report/formats.h"
#include "reporting/report/summary.h"
#include "reporting/report/test_cases.h"

namespace ww::report {
namespace {

using engine::Status;

struct Suite {
  unsigned tests = 0;
  unsigned failures = 0;
  unsigned errors = 0;
  unsigned skipped = 0;
  double seconds = 0;
  std::string cases;
};

std::string fault_element(std::string_view tag, const Run& run, const StepRecord& step) {
  const Problem problem{{&step}};
  const diagnose::Cause& cause = problem.cause();
  std::string body = cause.text + "\n";
  for (const std::string& line : problem.trend_lines()) body += line + "\n";
  body += diagnose::format_evidence(cause, "");
  if (!step.outcome.log.empty()) body += "log: " + step.outcome.log + "\n";
  if (step.info.has_shell) body += "shell: " + shell_command(run, step) + "\n";
  return fmt::format(R"(<{0} type="{1}" message="{2}">{3}</{0}>)", tag, markup_text(cause.kind),
                     markup_text(first_line(cause.text)), markup_text(body));
}

std::string reason_for_skipping(const StepRecord& step) {
  if (step.outcome.status != Status::ignored) return std::string(status_name(step.outcome.status));
  const std::string cause = step.cause ? ": " + step.cause->text : "";
  return (step.info.quarantine.empty() ? "failed and ignored"
                                       : "quarantined (" + step.info.quarantine + ")") +
         cause;
}

// Jenkins takes what stands before the last dot for a package.
std::string class_of(const engine::StepInfo& step) {
  return replace_all(step.recipe, ".", "_") + "." +
         (step.target.empty() ? "shared" : replace_all(step.target, ".", "_"));
}

void add_element(Suite& suite, const std::string& class_name, const std::string& name, double seconds,
                 const std::string& inner) {
  ++suite.tests;
  suite.seconds += seconds;
  suite.cases += fmt::format("<testcase classname=\"{}\" name=\"{}\" time=\"{:.3f}\">{}</testcase>\n",
                             markup_text(class_name), markup_text(name), seconds, inner);
}

// No step's or target's name has a space.
std::string own_suite_name(const StepRecord& step) {
  return step.info.name + " cases";
}

void add_own_case(Suite& suite, const StepRecord& step, const TestCase& test) {
  using enum TestCase::Result;
  const auto outcome = [&](std::string_view tag, unsigned& count, const std::string& message) {
    ++count;
    return fmt::format(R"(<{0} message="{1}">{2}</{0}>)", tag, markup_text(message),
                       markup_text(test.details));
  };
  std::string inner;
  if (test.result == skipped) {
    inner = outcome("skipped", suite.skipped, test.message);
  } else if (test.result != passed && (step.outcome.status == Status::ignored || step.outcome.rescued)) {
    // What does not fail the run must not turn a CI system's job red either.
    inner = outcome("skipped", suite.skipped,
                    (step.outcome.rescued ? "failed and rescued: " : "failed and ignored: ") + test.message);
  } else if (test.result == failure) {
    inner = outcome("failure", suite.failures, test.message);
  } else if (test.result == error) {
    inner = outcome("error", suite.errors, test.message);
  }
  if (!test.output.empty()) inner += "<system-out>" + markup_text(test.output) + "</system-out>";
  // With the target in front, one case on two Pythons stays two.
  add_element(suite, class_of(step.info) + '.' + test.class_name, test.name, test.seconds, inner);
}

std::string timestamp_of(const Run& run) {
  return format_utc(run.unix_millis / 1000, "%Y-%m-%dT%H:%M:%S");
}

void add_case(Suite& suite, const Run& run, const StepRecord& step) {
  std::string inner;
  if (step.outcome.status == Status::failed) {
    ++suite.failures;
    inner = fault_element("failure", run, step);
  } else if (step.outcome.status == Status::unreachable) {
    ++suite.errors;
    inner = fault_element("error", run, step);
  } else if (!step.passed()) {
    ++suite.skipped;
    inner = fmt::format(R"(<skipped message="{}"/>)", markup_text(reason_for_skipping(step)));
  } else if (step.trend) {
    inner = "<system-out>" + markup_text(step.trend->text) + "</system-out>";
  }
  add_element(suite, class_of(step.info), step.info.name, step.outcome.seconds, inner);
}

// Without this suite, a run that failed outside any step would look green.
Suite suite_for(const engine::Failure& failure) {
  return {.tests = 1,
          .errors = 1,
          .cases = fmt::format("<testcase classname=\"wheelworks.run\" name=\"run\" time=\"0\">"
                               "<error message=\"{}\">{}</error></testcase>\n",
                               markup_text(first_line(failure.message)), markup_text(failure.message))};
}

}  // namespace

std::string markup_text(std::string_view text) {
  return escape_markup(diagnose::printable(text));
}

std::string format_junit(const Run& run) {
  std::map<std::string, Suite> suites;
  for (const StepRecord& step : run.steps) {
    add_case(suites[host_of(step.info)], run, step);
    for (const TestCase& test : step.test_cases) add_own_case(suites[own_suite_name(step)], step, test);
  }
  if (run.end.failure) suites["(run)"] = suite_for(*run.end.failure);

  std::string text = fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"wheelworks\" time=\"{:.3f}\">\n",
      run.seconds);
  const std::string timestamp = timestamp_of(run);
  for (const auto& [name, suite] : suites) {
    text += fmt::format(
        "<testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{}\" time=\"{:.3f}\" "
        "timestamp=\"{}\">\n{}</testsuite>\n",
        markup_text(name), suite.tests, suite.failures, suite.errors, suite.skipped, suite.seconds, timestamp,
        suite.cases);
  }
  return text + "</testsuites>\n";
}

void restore_test_cases(Run& run, const fs::path& folder) try {
  for (TestSuite& suite : parse_junit(read_file(folder / "junit.xml"))) {
    const auto step = std::ranges::find(run.steps, suite.name, own_suite_name);
    if (step == run.steps.end() || suite.timestamp != timestamp_of(run)) continue;
    const std::size_t added = class_of(step->info).size() + 1;
    for (TestCase& test : suite.cases) test.class_name.erase(0, added);
    step->test_cases = std::move(suite.cases);
  }
} catch (const Error& error) {
  // As with a log that has gone, the rest of the report stands without them.
  log_debug(error.message());
}

}  // namespace ww::report
