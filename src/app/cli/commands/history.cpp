// `wheelworks history`: a line for each past run.
#include "reporting/history/history.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "app/cli/options.h"
#include "app/cli/request.h"
#include "core/base/lines.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "reporting/diagnose/printable.h"
#include "reporting/report/folder.h"
#include "reporting/report/json_text.h"
#include "reporting/report/summary.h"

namespace ww::cli {
namespace {

// One run, narrowed to what was asked for.
struct PastRun {
  history::RunEntry entry;
  report::Run run;
};

// Leaves only that recipe and step in the row, and returns whether anything is left.
bool narrow(PastRun& row, const std::string& recipe, const std::string& step) {
  report::Run& run = row.run;
  std::erase_if(run.recipes, [&](const auto& each) { return !recipe.empty() && each.info.name != recipe; });
  std::erase_if(run.steps, [&](const report::StepRecord& each) {
    return (!recipe.empty() && each.info.recipe != recipe) || (!step.empty() && !each.is_named(step));
  });
  if (recipe.empty() && step.empty()) return true;
  if (run.steps.empty()) return false;
  std::erase_if(run.files, [&](const engine::FileDelivered& file) {
    return std::ranges::none_of(
        run.steps, [&](const auto& each) { return file.step.starts_with(report::host_of(each.info) + '/'); });
  });
  const auto failed = std::ranges::find_if(run.steps, &report::StepRecord::failed);
  const auto unreached = std::ranges::find_if_not(
      run.steps, [](const auto& each) { return each.outcome.status <= engine::Status::skipped; });
  if (failed != run.steps.end())
    row.entry.summary = failed->info.name + ": " + first_line(failed->cause_or_unknown().text);
  if (step.empty()) {
    if (unreached == run.steps.end() && row.entry.result == "failure" && !run.end.failure)
      row.entry = {
          row.entry.number, row.entry.unix_millis, row.entry.seconds, row.entry.exit_code, "success", recipe};
    return true;
  }
  if (failed == run.steps.end()) row.entry.summary.clear();
  row.entry.result =
      report::status_name((unreached == run.steps.end() ? run.steps.front() : *unreached).outcome.status);
  row.entry.seconds = 0;
  for (const report::StepRecord& each : run.steps) row.entry.seconds += each.outcome.seconds;
  return true;
}

std::vector<PastRun> chosen_rows(const Arguments& arguments) {
  const std::uint64_t limit = arguments.number("--limit", 1).value_or(arguments.has("--html") ? 60 : 20);
  const std::string recipe = arguments.value("--recipe").value_or("");
  std::vector<PastRun> rows;
  for (const history::RunEntry& entry : history::History::list(state_dir(arguments), INT64_MAX)) {
    if (rows.size() == limit) break;
    if (!recipe.empty() && !contains(split(entry.recipes, ' '), recipe)) continue;
    PastRun row{.entry = entry};
    try {
      row.run = entry.load();
    } catch (const Error& error) {
      // One damaged run must not hide the others.
      row.entry.summary = error.message();
    }
    if (narrow(row, recipe, arguments.value("--step").value_or(""))) rows.push_back(std::move(row));
  }
  return rows;
}

std::vector<engine::FileDelivered> wheels_of(const PastRun& row) {
  std::vector<engine::FileDelivered> wheels = row.run.files;
  std::erase_if(wheels, [](const engine::FileDelivered& file) { return !file.path.ends_with(".whl"); });
  return wheels;
}

std::string format_runs(const std::vector<PastRun>& rows) {
  if (rows.empty()) return "No runs yet.\n";
  constexpr std::size_t widest_summary = 120;
  std::size_t width = std::string_view("RECIPES").size();
  for (const PastRun& row : rows) width = std::max(width, row.entry.recipes.size());
  const auto line_of = [&](const auto&... cells) {
    const std::string line =
        fmt::format("{1:<5} {2:<16}  {3:>7}  {4:<10}  {5:<{0}}  {6:<12}  {7:<14}  {8}", width, cells...);
    return std::string(trim(line)) + "\n";
  };
  std::string text =
      line_of("RUN", "STARTED (UTC)", "TIME", "RESULT", "RECIPES", "COMMIT", "WHEELS", "WHAT HAPPENED");
  for (const PastRun& row : rows) {
    const history::RunEntry& entry = row.entry;
    const std::vector<engine::FileDelivered> wheels = wheels_of(row);
    std::uint64_t size = 0;
    for (const engine::FileDelivered& wheel : wheels) size += wheel.size;
    text += line_of(entry.number, format_utc(entry.unix_millis / 1000, "%Y-%m-%d %H:%M"),
                    format_duration(Seconds(entry.seconds)), entry.result, diagnose::printable(entry.recipes),
                    report::source_commit(row.run).substr(0, 12),
                    wheels.empty() ? "" : fmt::format("{}, {}", wheels.size(), format_size(size)),
                    diagnose::shorten(diagnose::printable(entry.summary), widest_summary));
  }
  return text;
}

std::string format_json_lines(const std::vector<PastRun>& rows) {
  using report::Json;
  std::string text;
  for (const PastRun& row : rows) {
    const history::RunEntry& entry = row.entry;
    const std::string commit = report::source_commit(row.run);
    Json line{{"run", entry.number},
              {"started", format_utc(entry.unix_millis / 1000, "%Y-%m-%dT%H:%M:%SZ")},
              {"seconds", std::round(entry.seconds * 1000) / 1000},
              {"result", entry.result},
              {"exit_code", entry.exit_code},
              {"recipes", split(entry.recipes, ' ')},
              {"summary", entry.summary},
              {"commit", commit.empty() ? Json() : Json(commit)},
              {"wheels", Json::array()}};
    for (const engine::FileDelivered& wheel : wheels_of(row))
      line["wheels"].push_back({{"file", fs::path(wheel.path).filename().native()}, {"size", wheel.size}});
    text += report::json_text(line);
  }
  return text;
}

int run_history(const Arguments& arguments) {
  const std::vector<PastRun> rows = chosen_rows(arguments);
  if (arguments.has("--html") && !rows.empty()) {
    const std::vector<report::Run> runs = transformed(std::views::reverse(rows), &PastRun::run);
    print(report::write_history_page(report_dir(arguments), runs).native() + '\n');
  } else {
    print(arguments.has("--json") ? format_json_lines(rows) : format_runs(rows));
  }
  return 0;
}

const Registration history_command(
    {.name = "history",
     .summary = "List past runs, newest first",
     .example = "--limit 7",
     .options = {{.name = "--limit",
                  .value_name = "N",
                  .help = "How many runs to list (default: 20, and 60 for --html)"},
                 {.name = "--recipe", .value_name = "NAME", .help = "Only this recipe's part of them"},
                 {.name = "--step",
                  .value_name = "STEP",
                  .help = "Only this step, with its own result and time"},
                 {.name = "--html",
                  .help = "Write history.html in the report folder: a grid of targets by runs, and trends"},
                 report_dir_option,
                 {.name = "--json", .help = "Print one JSON object a line"},
                 state_dir_option},
     .run = run_history});

}  // namespace
}  // namespace ww::cli
