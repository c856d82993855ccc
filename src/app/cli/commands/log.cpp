// `wheelworks log`: a step's last log, also when the step has been cached since. Standard error says so if
// the log is not from the last run.
#include <fmt/core.h>

#include <algorithm>

#include "app/cli/options.h"
#include "app/cli/request.h"
#include "core/base/log.h"
#include "core/engine/step_log.h"
#include "core/store/results.h"
#include "reporting/history/history.h"
#include "reporting/report/folder.h"

namespace ww::cli {
namespace {

std::vector<report::StepRecord> steps_named(report::Run run, const std::string& name) {
  report::forget_lost_logs(run);
  const bool is_whole = run.find_step(name) != nullptr;
  std::erase_if(run.steps, [&](const report::StepRecord& step) {
    return (is_whole ? step.info.name != name : !step.is_named(name)) || !step.outcome.key;
  });
  return run.steps;
}

bool share_a_recipe(const report::Run& one, const report::Run& other) {
  const auto path_of = [](const report::RecipeRecord& recipe) { return recipe.info.path; };
  return std::ranges::find_first_of(one.recipes, other.recipes, {}, path_of, path_of) != one.recipes.end();
}

struct Search {
  std::int64_t newest_start = 0;  // of the runs that have a report, in Unix milliseconds
  report::Run run;                // the newest that came to the steps
  std::vector<report::StepRecord> steps;
};

Search find_steps(const Arguments& arguments, const std::string& name) {
  Search search;
  const auto consider = [&](const report::Run& run) {
    search.newest_start = std::max(search.newest_start, run.unix_millis);
    if (!search.steps.empty() && run.unix_millis <= search.run.unix_millis) return;
    std::vector<report::StepRecord> steps = steps_named(run, name);
    if (steps.empty()) return;
    search.run = run;
    search.steps = std::move(steps);
  };
  // The folder's run need not be the newest, since `report` writes the reports of any run.
  const std::optional<report::Run> last = report::last_report(report_dir(arguments));
  if (last) consider(*last);
  try {
    for (const history::RunEntry& entry : history::History::list(state_dir(arguments))) {
      if (!search.steps.empty() && entry.unix_millis <= search.run.unix_millis) break;
      const report::Run run = entry.load();
      // A part of a name would fit any other project's step.
      if (!last || run.report_dir == last->report_dir ||
          (!arguments.has("--report-dir") && share_a_recipe(run, *last)))
        consider(run);
    }
  } catch (const Error&) {
    // A history that cannot be read has taken no newer run either.
    if (search.steps.empty()) throw;
  }
  return search;
}

// Returns whether the step has a log.
bool print_log(const report::StepRecord& step, const fs::path& cache) {
  if (!step.outcome.log.empty()) {
    File::for_reading(step.outcome.log).read_into(print);
    return true;
  }
  // The cache has only the logs of steps that passed, so for a failure it could only have another run's.
  if (!step.passed()) return false;
  const std::optional<Digest> kept =
      store::read_log_of(store::Layout(cache), step.outcome.key.value_or(Digest{}));
  if (!kept) return false;
  if (!step.outcome.changed)
    print_error(
        fmt::format("note: {} was cached, so this is from the earlier run that made it\n", step.info.name));
  store::Store(cache).read_blob(*kept, print);
  return true;
}

std::vector<fs::path> logs_named(const fs::path& folder, const std::string& name) {
  const std::string file_name = engine::log_file_name(name);
  if (fs::is_regular_file(folder / file_name)) return {folder / file_name};
  std::vector<fs::path> logs;
  for (const std::string& file : list_folder(folder)) {
    if (file.ends_with(".log") &&
        engine::stands_for_step(fs::path(file_name).stem(), fs::path(file).stem(), '.'))
      logs.push_back(folder / file);
  }
  return logs;
}

// For a run that has no report. Returns whether it wrote such a log.
bool print_unfinished(const fs::path& folder, const std::string& name) {
  const std::vector<fs::path> logs = logs_named(folder, name);
  if (logs.empty()) return false;
  const bool is_going = contains(report::log_folders_in_use(folder.parent_path()), folder);
  print_error(is_going ? "note: this run is still going; --follow prints the rest as it comes\n"
                       : "note: this run was killed before it had written its reports\n");
  for (const fs::path& log : logs) {
    if (logs.size() > 1) print(fmt::format("==> {} <==\n", log.filename().native()));
    File::for_reading(log).read_into(print);
  }
  return true;
}

// Returns whether a run that is going wrote that log.
bool follow_log(const fs::path& reports, const std::string& name) {
  std::optional<File> log;
  fs::path folder;
  for (bool is_going = true; is_going; Cancellation::never().wait_for(Seconds(is_going ? 0.1 : 0))) {
    const std::vector<fs::path> in_use = report::log_folders_in_use(reports);
    for (const fs::path& each : in_use) {
      for (const fs::path& file : logs_named(each, name)) {
        if (log) continue;
        log = File::for_reading_if_present(file);
        folder = each;
      }
    }
    if (log) log->read_into(print);
    is_going = log ? contains(in_use, folder) : !in_use.empty();
  }
  return log.has_value();
}

int run_log(const Arguments& arguments) {
  const std::string& name = arguments.operands.front();
  if (arguments.has("--follow") && follow_log(report_dir(arguments), name)) return 0;
  const Search search = find_steps(arguments, name);
  const std::vector<fs::path> unfinished = report::unfinished_log_folders(
      report_dir(arguments), search.steps.empty() ? 0 : search.run.unix_millis);
  for (const fs::path& folder : unfinished) {
    if (print_unfinished(folder, name)) return 0;
  }
  const std::vector<report::StepRecord>& steps = search.steps;
  if (steps.empty())
    throw Error(Fault::input, fmt::format("no run has come to a step '{}'", name),
                "`wheelworks plan` lists the steps");
  if (!unfinished.empty() || search.run.unix_millis < search.newest_start) {
    print_error(fmt::format("note: the last run has no log of '{}', so this is from an earlier one{}\n", name,
                            search.run.number ? fmt::format(", run {}", *search.run.number) : ""));
  }
  for (const report::StepRecord& step : steps) {
    if (steps.size() > 1) print(fmt::format("==> {} <==\n", step.info.name));
    if (print_log(step, cache_dir(arguments))) continue;
    print_error(
        fmt::format("{} has no log here: it wrote none, came from a shared cache, or was trimmed (`build "
                    "--rerun {}` runs it again)\n",
                    step.info.name, step.info.name));
  }
  return 0;
}

const Registration log_command(
    {.name = "log",
     .summary = "Print a step's last log, also when the step is now cached",
     .example = "cp313/build",
     .operands = {.name = "STEP", .help = "A step's name, or the end of it", .least = 1, .most = 1},
     .options = {{.name = "--follow",
                  .help = "Go on printing it until the run that is writing it ends",
                  .alias = "-f"},
                 report_dir_option,
                 state_dir_option,
                 cache_dir_option},
     .run = run_log});

}  // namespace
}  // namespace ww::cli
