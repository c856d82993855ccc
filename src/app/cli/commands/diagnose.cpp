// `wheelworks diagnose`: the root cause of any build log.
#include <fmt/core.h>

#include "app/cli/options.h"
#include "app/cli/request.h"
#include "reporting/diagnose/diagnoser.h"
#include "reporting/diagnose/printable.h"
#include "reporting/report/formats.h"

namespace ww::cli {
namespace {

diagnose::Cause read_log(const std::string& path, const diagnose::Diagnoser& diagnoser) {
  try {
    File log = File::for_reading(path == "-" ? "/dev/stdin" : path);
    return diagnoser.read(log);
  } catch (const Error& error) {
    throw Error(Fault::input, error.message());
  }
}

std::string format_cause(const std::string& path, const diagnose::Cause& cause) {
  if (cause.line == 0) return diagnose::printable(path + ": the log is empty\n");
  return diagnose::printable(fmt::format("{}:{}: {}: {}\n{}{}", path, cause.line, cause.kind, cause.text,
                                         diagnose::format_evidence(cause, "  "),
                                         cause.hint.empty() ? "" : "hint: " + cause.hint + "\n"));
}

int run_diagnose(const Arguments& arguments) {
  const std::string& path = arguments.operands.front();
  const diagnose::Cause cause = read_log(path, diagnose::Diagnoser(user_rules(arguments)));
  print(arguments.has("--json") ? report::format_json(cause) : format_cause(path, cause));
  return 0;
}

const Registration diagnose_command(
    {.name = "diagnose",
     .summary = "Find the root cause in any build log",
     .example = "build.log",
     .operands = {.name = "LOG", .help = "The log, or - for standard input", .least = 1, .most = 1},
     .options = {{.name = "--json", .help = "Print one JSON object"}, rules_option},
     .run = run_diagnose});

}  // namespace
}  // namespace ww::cli
