// `wheelworks bisect`: what broke the last run.
#include "app/run/bisect.h"

#include <fmt/core.h>

#include "app/cli/options.h"
#include "app/cli/past_runs.h"
#include "app/cli/request.h"
#include "app/run/recipes.h"
#include "core/base/signals.h"
#include "reporting/diagnose/printable.h"
#include "reporting/history/history.h"

namespace ww::cli {
namespace {

std::optional<report::Run> last_run_of(const run::Request& request) {
  const std::string names = join(run::names_of(run::load_recipes(request)), " ");
  for (const history::RunEntry& entry : history::History::list(request.state_dir, 1000)) {
    if (entry.recipes == names && (entry.result == "success" || entry.result == "failure"))
      return entry.load();
  }
  return std::nullopt;
}

int run_bisect(const Arguments& typed) {
  Arguments arguments = typed;
  if (arguments.operands.empty()) arguments.operands.emplace_back();
  const std::string name = arguments.operands.front();
  arguments = arguments_for_step(arguments);
  std::optional<report::Run> failing = last_run_of(request_from(arguments));
  if (!failing)
    throw Error(Fault::input, "the history has no run of these recipes",
                "use the --state-dir that the build used");
  const report::StepRecord* step = run::step_to_bisect(*failing, name);
  if (step == nullptr) {
    print(fmt::format("{} in run {}, the last one\n",
                      name.empty() ? "No step failed" : name + " did not fail", failing->number.value_or(0)));
    return 1;
  }
  if (const std::vector<std::string> mirrors = failing->option_values("--mirrors"); !mirrors.empty())
    arguments.options.try_emplace("--mirrors", mirrors);
  run::Request request = request_from(arguments);
  request.bisect_for = arguments.duration("--bisect-timeout");

  Cancellation cancel;
  const SignalWatcher signals(cancel);
  try {
    const run::Bisection result = run::bisect(request, *failing, *step);
    if (step->trend)
      history::History(request.state_dir).add_bisection(*failing, step->info.name, result.finding);
    print(diagnose::printable(fmt::format("{}: {}\n", step->info.name, result.finding)));
    return result.has_culprit ? 0 : 1;
  } catch (const Error& error) {
    if (error.fault() != Fault::cancelled) throw;
    return signals.exit_code();
  }
}

const Registration bisect_command(
    {.name = "bisect",
     .summary = "Find the commit or package that broke the last run",
     .operands = {.name = step_operands.name, .help = step_operands.help, .most = -1},
     .options = joined({{bisect_timeout_option}, session_options(), remote_cache_options()}),
     .run = run_bisect});

}  // namespace
}  // namespace ww::cli
