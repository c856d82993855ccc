// `wheelworks report`: a past run's recap and reports again, or those of several shards as one.
#include <fmt/core.h>

#include <algorithm>

#include "base/ownership.h"
#include "base/text.h"
#include "cli/options.h"
#include "cli/request.h"
#include "diagnose/printable.h"
#include "history/history.h"
#include "report/folder.h"
#include "report/json.h"
#include "report/recap.h"
#include "run/reporting.h"
#include "run/shard_reports.h"

namespace ww::cli {
namespace {

// The newest, if `number` is empty.
report::Run load_run(const Arguments& arguments, const std::string& number) {
  const fs::path folder = state_dir(arguments);
  std::optional<history::History> past;
  if (history::History::exists(folder)) past.emplace(folder);
  if (!past || past->list(1).empty()) {
    throw Error(Fault::input, "there are no runs in " + folder.native(),
                "use the --state-dir that the build used");
  }
  const std::string newest = std::to_string(past->list(1).front().number);
  const std::string& wanted = number.empty() ? newest : number;
  std::optional<report::Run> run = past->load(static_cast<std::int64_t>(parse_unsigned(wanted).value_or(0)));
  if (!run) {
    throw Error(Fault::input, fmt::format("there is no run {}; the newest is {}", wanted, newest),
                "`wheelworks history` lists them");
  }
  return std::move(*run);
}

report::Run chosen_run(const Arguments& arguments) {
  const std::vector<std::string> names =
      arguments.operands.empty() ? std::vector<std::string>{""} : arguments.operands;
  const auto is_path = [](const std::string& name) { return !name.empty() && !parse_unsigned(name); };
  if (std::any_of(names.begin(), names.end(), is_path))
    return run::merge_report_folders(names, report_dir(arguments));
  std::vector<report::Run> runs;
  for (const std::string& number : names)
    report::forget_lost_logs(runs.emplace_back(load_run(arguments, number)));
  return runs.size() == 1 ? runs.front() : run::merge_shards(runs);
}

int run_report(const Arguments& arguments) {
  report::Run past = chosen_run(arguments);
  const fs::path folder = report_dir(arguments);
  report::check_report_folder(folder, past.recipe_names());
  past.report_dir = folder;
  std::string text = report::format_recap(past, run::output_style());
  if (past.end.failure) text += diagnose::printable(past.end.failure->message) + "\n";
  print(text);

  ignore_in_git(folder, report::is_report);
  report::write_reports(folder, past, report::format_json(past));
  print(fmt::format("\nReports: {}\n", (folder / "index.html").native()));
  for (const report::RecipeRecord& recipe : past.recipes) {
    if (recipe.lock_text.empty()) continue;
    print(fmt::format("Replay:  wheelworks build {} --lock {}\n", shell_quote(recipe.info.path),
                      shell_quote((folder / report::saved_lock_name(recipe.info.name)).native())));
  }
  return 0;
}

Command describe_report() {
  return {.name = "report",
          .summary = "Show a past run's recap, and write its reports again; or merge those of shards",
          .operands = {.name = "RUN",
                       .help = "A number in the history (default: the newest), or a report folder",
                       .most = -1},
          .options = {report_dir_option(), state_dir_option()},
          .run = run_report};
}

const Registration report_registration(describe_report);

}  // namespace
}  // namespace ww::cli
