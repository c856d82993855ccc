// `wheelworks log`: a step's last log, also when the step has been cached since.
#include <fmt/core.h>

#include <algorithm>

#include "base/log.h"
#include "base/text.h"
#include "cli/options.h"
#include "cli/request.h"
#include "engine/step_log.h"
#include "history/history.h"
#include "report/folder.h"
#include "store/results.h"

namespace ww::cli {
namespace {

std::vector<report::StepRecord> steps_named(report::Run run, const std::string& name) {
  report::forget_lost_logs(run);
  const bool is_whole =
      std::ranges::count(run.steps, name, [](const auto& step) { return step.info.name; }) > 0;
  std::erase_if(run.steps, [&](const report::StepRecord& step) {
    return (is_whole ? step.info.name != name : !step.info.name.ends_with('/' + name)) || !step.outcome.key;
  });
  return run.steps;
}

// Of the newest run that came to them.
std::vector<report::StepRecord> find_steps(const Arguments& arguments, const std::string& name) {
  constexpr std::int64_t most_runs = 200;
  const std::optional<report::Run> last = report::last_report(report_dir(arguments));
  std::vector<report::StepRecord> steps = steps_named(last.value_or(report::Run()), name);
  if (!steps.empty() || !history::History::exists(state_dir(arguments))) return steps;
  history::History past(state_dir(arguments));
  for (const history::RunEntry& entry : past.list(most_runs)) {
    const report::Run run = past.load(entry.number).value_or(report::Run());
    // A part of a name would fit any other project's step.
    if (last && run.report_dir != last->report_dir) continue;
    if (steps = steps_named(run, name); !steps.empty()) break;
  }
  return steps;
}

// Returns whether there was one.
bool print_log(const report::StepRecord& step, const fs::path& cache) {
  if (!step.outcome.log.empty()) {
    File::for_reading(step.outcome.log).read_into(print);
    return true;
  }
  const std::optional<Digest> kept =
      store::read_log_of(store::Layout(cache), step.outcome.key.value_or(Digest{}));
  if (kept) store::Store(cache).read_blob(*kept, print);
  return kept.has_value();
}

// Returns whether a run that is going wrote that log.
bool follow_log(const fs::path& reports, const std::string& name) {
  const std::string ending = '.' + engine::log_file_name(name);
  std::optional<File> log;
  fs::path folder;
  for (bool is_going = true; is_going; Cancellation::never().wait_for(Seconds(is_going ? 0.1 : 0))) {
    const std::vector<fs::path> in_use = report::log_folders_in_use(reports);
    for (const fs::path& each : in_use) {
      for (const std::string& file : list_folder(each)) {
        if (log || !('.' + file).ends_with(ending)) continue;
        log = File::for_reading_if_present(each / file);
        folder = each;
      }
    }
    if (log) log->read_into(print);
    is_going = log ? std::ranges::count(in_use, folder) > 0 : !in_use.empty();
  }
  return log.has_value();
}

int run_log(const Arguments& arguments) {
  const std::string& name = arguments.operands.front();
  if (arguments.has("--follow") && follow_log(report_dir(arguments), name)) return 0;
  const std::vector<report::StepRecord> steps = find_steps(arguments, name);
  if (steps.empty())
    throw Error(Fault::input, fmt::format("no run has come to a step '{}'", name),
                "`wheelworks plan` lists the steps");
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

Command describe_log() {
  return {.name = "log",
          .summary = "Print a step's last log, also when the step is now cached",
          .operands = {.name = "STEP", .help = "A step's name, or the end of it", .least = 1, .most = 1},
          .options = {{.name = "--follow",
                       .help = "Go on printing it until the run that is writing it ends",
                       .alias = "-f"},
                      report_dir_option(),
                      state_dir_option(),
                      cache_dir_option()},
          .run = run_log};
}

const Registration log_registration(describe_log);

}  // namespace
}  // namespace ww::cli
