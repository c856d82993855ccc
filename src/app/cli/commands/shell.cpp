// `wheelworks shell`: opens a shell in a step's sandbox.
#include "app/cli/options.h"
#include "app/cli/past_runs.h"
#include "app/cli/request.h"
#include "app/run/goals.h"
#include "app/run/supervise.h"

namespace ww::cli {
namespace {

int shell(const Arguments& typed) {
  Arguments arguments = arguments_for_step(typed);
  std::optional<run::PreparedStep> prepared;
  const auto open = [&](run::Session& session, int exit_code) {
    if (!prepared) return exit_code != 0 ? exit_code : exit_code_for(Fault::step);
    return run::open_shell(session, *prepared, typed.value("--command"));
  };
  // The shell's own output is all that belongs on standard output.
  arguments.options["--quiet"] = {};
  run::Request request = arguments.has("--replay") ? replay_request(arguments) : request_from(arguments);
  request.inspected_step = typed.operands.front();
  return run::supervise(
      request, [&](run::Session& session) { prepared = run::prepare_shell(session, request.inspected_step); },
      open);
}

// Here -c is the command, as for any shell.
std::vector<Option> options_but_for_c() {
  std::vector<Option> options = session_options();
  std::ranges::find(options, "-c", &Option::alias)->alias.clear();
  return options;
}

const Registration shell_command(
    {.name = "shell",
     .summary = "Open a shell in a step's sandbox, with a failed step's work as it was left",
     .example = "cp313/build",
     .operands = step_operands,
     .options = joined({{{.name = "--command",
                          .value_name = "COMMAND",
                          .help = "Run this in place of a shell",
                          .alias = "-c"},
                         replay_option},
                        options_but_for_c()}),
     .run = shell});

}  // namespace
}  // namespace ww::cli
