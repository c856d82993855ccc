#include "app/run/shard_reports.h"

#include <fmt/core.h>

#include <set>

#include "core/base/folder.h"
#include "core/base/ownership.h"
#include "core/base/text.h"
#include "reporting/report/folder.h"
#include "reporting/report/formats.h"
#include "reporting/report/merge.h"
#include "reporting/report/test_cases.h"
#include "steps/plan/shards.h"
#include "steps/release/publish.h"

namespace ww::run {
namespace {

std::vector<std::string> missing_shards(const std::vector<report::Run>& runs) {
  std::set<unsigned> seen;
  unsigned count = 0;
  for (const report::Run& run : runs) {
    const std::vector<std::string> given = run.option_values("--shard");
    const auto shard = given.empty() ? std::nullopt : plan::Shard::parse(given.back());
    if (!shard) continue;
    if ((count != 0 && shard->count != count) || !seen.insert(shard->number).second) {
      throw Error(Fault::input, fmt::format("shard {} does not fit those before it", given.back()),
                  "give each shard of one build once");
    }
    count = shard->count;
  }
  std::vector<std::string> missing;
  for (unsigned number = 1; number <= count; ++number) {
    if (!seen.contains(number)) missing.push_back(fmt::format("{}/{}", number, count));
  }
  return missing;
}

void copy_statements(const fs::path& report_folder, const fs::path& destination) {
  const fs::path from = report_folder / release::statements_folder;
  const fs::path to = destination / release::statements_folder;
  if (!fs::is_directory(from)) return;
  for (const std::string& name : list_folder(from)) {
    if (!report::is_statement(from / name)) continue;
    require_room_for_folder(to, "--report-dir");
    require_own(to / name, report::is_statement, "--report-dir");
    write_file_atomically(make_folders(to) / name, read_file(from / name));
  }
}

}  // namespace

report::Run read_report_folder(const fs::path& path) {
  const fs::path file = fs::is_directory(path) ? path / "report.json" : path;
  const fs::path folder = fs::absolute(file).parent_path();
  if (!fs::is_regular_file(file)) {
    throw Error(Fault::input, "there is no " + file.native(),
                "give a run's number, or a folder that was the --report-dir of a build");
  }
  report::Run run = with_context(file.native(), [&] { return report::parse_json(read_file(file)); });
  for (report::RecipeRecord& recipe : run.recipes) {
    recipe.info.name = fs::path(recipe.info.name).filename();
    recipe.lock_text = read_file_if_present(folder / report::saved_lock_name(recipe.info.name)).value_or("");
  }
  report::restore_test_cases(run, folder);
  // The folder has moved since its agent wrote it.
  for (report::StepRecord& step : run.steps) {
    const fs::path there = step.outcome.log;
    const fs::path here = folder / there.parent_path().filename() / there.filename();
    step.outcome.log = !there.empty() && fs::is_regular_file(here) ? here : "";
  }
  return run;
}

report::Run merge_report_folders(const std::vector<std::string>& paths, const fs::path& destination) {
  std::vector<report::Run> runs;
  std::vector<fs::path> folders;
  for (const std::string& path : paths) {
    runs.push_back(read_report_folder(path));
    const fs::path& folder =
        folders.emplace_back(fs::is_directory(path) ? fs::path(path) : fs::absolute(path).parent_path());
    std::error_code absent;
    if (fs::equivalent(folder, destination, absent)) {
      throw Error(Fault::input, "the merged reports would replace those in " + destination.native(),
                  "choose another folder with --report-dir");
    }
  }
  report::Run merged = merge_shards(runs);

  report::check_report_folder(destination, merged.recipe_names());
  ignore_in_git(destination, report::is_report);
  for (const fs::path& folder : folders) copy_statements(folder, destination);
  const report::LogFolder logs(destination, merged.recipe_names());
  for (report::StepRecord& step : merged.steps) {
    if (step.outcome.log.empty()) continue;
    const fs::path copy = logs.path() / fs::path(step.outcome.log).filename();
    logs.claim(copy.stem());
    fs::copy_file(step.outcome.log, copy, fs::copy_options::overwrite_existing);
    step.outcome.log = copy;
  }
  return merged;
}

report::Run merge_shards(const std::vector<report::Run>& runs) {
  const std::vector<std::string> missing = missing_shards(runs);
  report::Run merged = report::merge_runs(runs);
  if (missing.empty()) return merged;
  merged.end.failure = {.fault = Fault::surroundings,
                        .message = "there is no report of shard " + join(missing, ", ")};
  if (merged.end.exit_code == 0) merged.end.exit_code = exit_code_for(Fault::surroundings);
  return merged;
}

}  // namespace ww::run
