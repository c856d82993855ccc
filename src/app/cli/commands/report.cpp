// `wheelworks report`: a past run's recap and reports again, or those of several shards as one.
#include <fmt/core.h>

#include <algorithm>

#include "app/cli/options.h"
#include "app/cli/past_runs.h"
#include "app/cli/request.h"
#include "app/run/reporting.h"
#include "app/run/shard_reports.h"
#include "core/base/ownership.h"
#include "core/base/text.h"
#include "reporting/diagnose/printable.h"
#include "reporting/report/folder.h"
#include "reporting/report/formats.h"
#include "reporting/report/summary.h"
#include "reporting/report/test_cases.h"

namespace ww::cli {
namespace {

report::Run chosen_run(const Arguments& arguments) {
  const std::vector<std::string> names =
      arguments.operands.empty() ? std::vector<std::string>{""} : arguments.operands;
  const auto is_path = [](const std::string& name) { return !name.empty() && !parse_unsigned(name); };
  if (std::ranges::any_of(names, is_path)) return run::merge_report_folders(names, report_dir(arguments));
  std::vector<report::Run> runs;
  for (const std::string& number : names)
    report::forget_lost_logs(runs.emplace_back(load_run(arguments, number)));
  return runs.size() == 1 ? runs.front() : run::merge_shards(runs);
}

std::string replay_command(const Arguments& arguments, const report::Run& past) {
  std::string command = "wheelworks build --replay ";
  // The next build replaces what is in the usual report folder.
  if (past.number && !arguments.has("--report-dir")) {
    command += std::to_string(*past.number);
    if (arguments.has("--state-dir")) command += " --state-dir " + shell_quote(state_dir(arguments).native());
  } else {
    command += shell_quote(past.report_dir);
  }
  return command + report::options_again(past, {"--engine", "--engine-option"});
}

int run_report(const Arguments& arguments) {
  report::Run past = chosen_run(arguments);
  const fs::path folder = report_dir(arguments);
  report::check_report_folder(folder, past.recipe_names());
  past.report_dir = folder;
  report::restore_test_cases(past, folder);
  std::string text = report::format_recap(past, run::output_style());
  if (past.end.failure) text += diagnose::printable(past.end.failure->message) + "\n";
  print(text);

  ignore_in_git(folder, report::is_report);
  report::write_reports(folder, past, report::format_json(past));
  print(fmt::format("\nReports: {}\n", (folder / "index.html").native()));
  if (std::ranges::none_of(past.recipes, [](const auto& recipe) { return recipe.lock_text.empty(); }))
    print(diagnose::printable("Replay:  " + replay_command(arguments, past)) + "\n");
  return 0;
}

const Registration report_command(
    {.name = "report",
     .summary = "Show a past run's recap, and write its reports again; or merge those of shards",
     .operands = {.name = "RUN",
                  .help = "A number in the history (default: the newest), or a report folder",
                  .most = -1},
     .options = {report_dir_option, state_dir_option},
     .run = run_report});

}  // namespace
}  // namespace ww::cli
