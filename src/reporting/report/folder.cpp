#include "reporting/report/folder.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "core/base/error.h"
#include "core/base/folder.h"
#include "core/base/ownership.h"
#include "core/base/text.h"
#include "model/lock/update.h"
#include "reporting/report/embedded.h"
#include "reporting/report/formats.h"

namespace ww::report {
namespace {

constexpr std::string_view lock_suffix = ".used.lock";
constexpr const char* log_folder_mark = ".wheelworks";
// This file is made when a run begins and removed when the run ends, so only a kill leaves it.
constexpr const char* unfinished_mark = ".wheelworks-unfinished";
constexpr const char* history_page = "history.html";
constexpr std::string_view log_list_header = "logs 1\n";

// What each report has said near its start, in every release. These texts prove a file ours, so they never
// change.
const std::map<std::string, std::vector<std::string_view>>& signatures() {
  static const std::map<std::string, std::vector<std::string_view>> all{
      {"index.html", {R"(<link rel="stylesheet" href="report.css">)", "&middot; wheelworks "}},
      {history_page, {R"(<link rel="stylesheet" href="report.css">)", "&middot; wheelworks "}},
      {"junit.xml", {R"(<testsuites name="wheelworks")"}},
      {"report.css", {"/* The stylesheet of index.html. It is a file of its own because Jenkins"}},
      {"report.json", {R"("wheelworks":)", R"("started_unix_millis":)"}},
      {"trace.json", {R"("name":"process_name","args":{"name":"wheelworks"})"}}};
  return all;
}

// Readers see the old file or the new one. The file is not synced, since the history can write it again.
void replace_file(const fs::path& path, std::string_view content) {
  AtomicFile report(path);
  report.file().write(content);
  report.commit(/*sync=*/false);
}

void replace_if_different(const fs::path& path, std::string_view content) {
  if (read_file_if_present(path) != content) replace_file(path, content);
}

void write_locks(const fs::path& folder, const Run& run) {
  std::set<std::string> written;
  for (const RecipeRecord& recipe : run.recipes) {
    if (recipe.lock_text.empty()) continue;
    replace_if_different(folder / *written.insert(saved_lock_name(recipe.info.name)).first, recipe.lock_text);
  }
  std::vector<std::string> others = list_folder(folder);
  std::erase_if(others,
                [&](const std::string& it) { return !it.ends_with(lock_suffix) || written.contains(it); });
  if (others.empty()) return;
  // Only those of the reports that are being replaced: any other is a copy that the user has kept.
  for (const std::string& recipe : last_report(folder).value_or(Run()).recipe_names()) {
    const std::string name = saved_lock_name(recipe);
    if (contains(others, name) && is_report(folder / name)) ::unlink((folder / name).c_str());
  }
}

// "demo.build" for demo.build.log and demo.build.attempt-1.log.
std::string log_name(const fs::path& file) {
  const fs::path stem = file.stem();
  return stem.extension().native().starts_with(".attempt-") ? stem.stem() : stem;
}

bool is_log_of(const std::vector<std::string>& recipes, const std::string& file) {
  return std::ranges::any_of(recipes,
                             [&](const std::string& it) { return matches_glob(it + ".*.log", file); });
}

std::optional<std::int64_t> modified_millis(const fs::path& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return std::nullopt;
  return (status.st_mtim.tv_sec * 1000) + (status.st_mtim.tv_nsec / 1'000'000);
}

std::vector<fs::path> log_folders(const fs::path& parent) {
  std::vector<fs::path> folders;
  if (!fs::is_directory(parent)) return folders;
  for (const std::string& name : list_folder(parent)) {
    if (name.starts_with("logs")) folders.push_back(parent / name);
  }
  return folders;
}

// A folder is ours if it has our mark, or holds nothing.
bool is_someone_elses(const fs::path& folder) {
  if (!fs::exists(fs::symlink_status(folder))) return false;
  return !fs::is_directory(folder) || (!fs::is_empty(folder) && !fs::exists(folder / log_folder_mark));
}

}  // namespace

std::string saved_lock_name(const std::string& recipe) {
  return recipe + std::string(lock_suffix);
}

bool is_statement(const fs::path& path) {
  const std::string head = head_of(path);
  return path.native().ends_with(".intoto.jsonl") && (head.starts_with(R"({"payload":"eyJfdHlwZSI6)") ||
                                                      contains(head, R"("buildType":"urn:wheelworks:)"));
}

bool is_report(const fs::path& path) {
  const std::string name = path.filename();
  if (name == "provenance" && fs::is_directory(fs::symlink_status(path)))
    return std::ranges::all_of(list_folder(path),
                               [&](const std::string& each) { return is_statement(path / each); });
  if (name == "logs" || name.starts_with("logs-")) return fs::is_regular_file(path / log_folder_mark);
  const auto known = signatures().find(name);
  if (known == signatures().end() && !name.ends_with(lock_suffix)) return false;
  if (!fs::is_regular_file(fs::symlink_status(path))) return false;
  // Reports are not synced, so a power cut may leave them empty.
  if (fs::is_empty(path)) return is_report(path.parent_path() / "logs");
  if (known == signatures().end()) return lock::is_lock_file(path);
  const std::string head = head_of(path, std::size_t{1} << 20U);
  return std::ranges::all_of(known->second, [&](std::string_view part) { return contains(head, part); });
}

std::vector<std::string> report_patterns() {
  std::vector<std::string> patterns{"/" + saved_lock_name("*"), "/provenance/*.intoto.jsonl"};
  for (const auto& [name, signature] : signatures()) patterns.push_back("/" + name);
  return patterns;
}

std::optional<Run> last_report(const fs::path& folder) try {
  if (!is_report(folder / "report.json")) return std::nullopt;
  return parse_json(read_file(folder / "report.json"));
} catch (const Error&) {
  return std::nullopt;
}

void check_report_folder(const fs::path& folder, const std::vector<std::string>& recipes) {
  require_room_for_folder(folder, "--report-dir");
  // No rename can replace a folder.
  const auto is_safe = [](const fs::path& it) {
    return is_report(it) || fs::is_directory(fs::symlink_status(it));
  };
  for (const auto& [name, signature] : signatures()) {
    if (name != history_page) require_own(folder / name, is_safe, "--report-dir");
  }
  for (const std::string& recipe : recipes)
    require_own(folder / saved_lock_name(recipe), is_safe, "--report-dir");
}

void write_reports(const fs::path& folder, const Run& run, std::string_view json) {
  const FolderTurn turn(make_folders(folder));
  check_report_folder(folder, run.recipe_names());
  write_locks(folder, run);
  replace_if_different(folder / "report.css", embedded_files().at("report.css"));
  replace_file(folder / "junit.xml", format_junit(run));
  replace_file(folder / "trace.json", format_trace(run));
  replace_file(folder / "index.html", format_html(run));
  // Last, so that whoever waits for it finds the others.
  replace_file(folder / "report.json", json);
}

fs::path write_history_page(const fs::path& folder, const std::vector<Run>& runs) {
  require_room_for_folder(folder, "--report-dir");
  for (const char* name : {history_page, "report.css"}) require_own(folder / name, is_report, "--report-dir");
  ignore_in_git(folder, is_report);
  replace_if_different(folder / "report.css", embedded_files().at("report.css"));
  replace_file(folder / history_page, format_history_html(runs));
  return folder / history_page;
}

std::vector<fs::path> log_folders_in_use(const fs::path& parent) {
  std::vector<fs::path> folders = log_folders(parent);
  std::erase_if(folders, [](const fs::path& folder) {
    const fs::path mark = folder / log_folder_mark;
    return !fs::exists(mark) || FileLock::try_acquire(mark, FileLock::Mode::shared);
  });
  return folders;
}

std::vector<fs::path> unfinished_log_folders(const fs::path& parent, std::int64_t unix_millis) {
  const auto began = [](const fs::path& folder) { return modified_millis(folder / unfinished_mark); };
  std::vector<fs::path> folders = log_folders(parent);
  std::erase_if(folders, [&](const fs::path& folder) { return began(folder) <= unix_millis; });
  std::ranges::sort(folders, std::greater(), began);
  return folders;
}

void forget_lost_logs(Run& run) {
  const std::int64_t ended = run.unix_millis + std::llround(run.seconds * 1000);
  for (StepRecord& step : run.steps) {
    if (modified_millis(step.outcome.log).value_or(INT64_MAX) > ended + 1) step.outcome.log.clear();
  }
}

LogFolder::LogFolder(const fs::path& parent, const std::vector<std::string>& recipes) {
  for (int number = 1; !in_use_; ++number) {
    path_ = parent / (number == 1 ? "logs" : "logs-" + std::to_string(number));
    if (is_someone_elses(path_)) continue;
    in_use_ = FileLock::try_acquire(make_folders(path_) / log_folder_mark, FileLock::Mode::exclusive);
    if (in_use_ && !clear(recipes)) in_use_.reset();
  }
  write_file(path_ / unfinished_mark, "");
}

LogFolder::~LogFolder() {
  ::unlink((path_ / unfinished_mark).c_str());
}

bool LogFolder::clear(const std::vector<std::string>& recipes) const {
  const std::string list = read_file(path_ / log_folder_mark);
  const std::vector<std::string> lines = split_lines(list);
  const std::set<std::string> listed(lines.begin(), lines.end());
  // Earlier releases kept no list. Their logs are named after the recipes of their run.
  std::vector<std::string> earlier;
  if (list.empty()) {
    const std::optional<Run> last = last_report(path_.parent_path());
    earlier = last ? last->recipe_names() : std::vector<std::string>{"*"};
    earlier.insert(earlier.end(), recipes.begin(), recipes.end());
  }
  bool is_clear = true;
  for (const std::string& file : list_folder(path_)) {
    if ((file.ends_with(".log") && listed.contains(log_name(file))) || is_log_of(earlier, file)) {
      ::unlink((path_ / file).c_str());
    } else if (is_log_of(recipes, file)) {
      is_clear = false;
    }
  }
  if (list != log_list_header) write_file(path_ / log_folder_mark, log_list_header);
  return is_clear;
}

void LogFolder::claim(const std::string& name) const {
  File(path_ / log_folder_mark, O_WRONLY | O_APPEND).write(name + "\n");
}

}  // namespace ww::report
