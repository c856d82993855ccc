// Writes the report folder. Files of the user's in it are left alone, since each report is known by its text.
#pragma once

#include "core/base/file_lock.h"
#include "reporting/report/run.h"

namespace ww::report {

// "demo.used.lock": never the name of a recipe's own lock, which may lie in the same folder.
std::string saved_lock_name(const std::string& recipe);

// Whether this is a report, a saved lock, or a folder of logs or statements that wheelworks wrote.
bool is_report(const fs::path& path);
bool is_statement(const fs::path& path);
// The names of the reports and saved locks, as in .gitignore.
std::vector<std::string> report_patterns();
// The run whose reports are in the folder, without its locks.
std::optional<Run> last_report(const fs::path& folder);

// Throws Fault::input if a file of the user's stands where the reports of these recipes go.
void check_report_folder(const fs::path& folder, const std::vector<std::string>& recipes);

// Replaces each report whole. `json` is format_json(run), which the history needs too.
void write_reports(const fs::path& folder, const Run& run, std::string_view json);
// Returns its path. The oldest run comes first.
fs::path write_history_page(const fs::path& folder, const std::vector<Run>& runs);

// Clears the paths of the logs that are gone. A later run's may stand under the same name by now.
void forget_lost_logs(Run& run);
// The log folders below `parent` that runs are writing in now.
std::vector<fs::path> log_folders_in_use(const fs::path& parent);
// Those of the runs that began after `unix_millis` and were killed or are still going, the newest first.
std::vector<fs::path> unfinished_log_folders(const fs::path& parent, std::int64_t unix_millis);

// A folder for one run's logs, cleared of earlier ones: <parent>/logs, or logs-2 and so on while other runs
// use that. Its mark lists the logs that are ours.
class LogFolder {
 public:
  LogFolder(const fs::path& parent, const std::vector<std::string>& recipes);
  LogFolder(const LogFolder&) = delete;
  LogFolder& operator=(const LogFolder&) = delete;
  ~LogFolder();

  const fs::path& path() const { return path_; }
  // Call it before writing <name>.log or <name>.attempt-N.log.
  void claim(const std::string& name) const;

 private:
  // Returns whether no log that is left could have the name of one of these recipes' steps.
  bool clear(const std::vector<std::string>& recipes) const;

  fs::path path_;
  std::optional<FileLock> in_use_;
};

}  // namespace ww::report
