// Past runs, kept in the state folder. Unlike the cache they are users' data, and are never dropped.
#pragma once

#include "reporting/history/comparison.h"
#include "reporting/history/database.h"
#include "reporting/report/run.h"

namespace ww::history {

struct RunEntry {
  std::int64_t number = 0;
  std::int64_t unix_millis = 0;
  double seconds = 0;
  int exit_code = 0;
  std::string result;
  std::string recipes;  // their names, separated by spaces
  std::string summary;  // its first cause, or else its first recovery
  bool has_untold_warnings = false;
};

class History {
 public:
  explicit History(const fs::path& state_dir, Seconds patience = Seconds(20));
  // Throws Fault::input if the folder has files of the history's names that are another program's.
  static void check_folder(const fs::path& state_dir);
  static bool exists(const fs::path& state_dir);

  // Gives `run` its number, its trends and the notes that only the past can tell, and saves it.
  // A superseded run becomes a failure if a step of it seems to hang. Returns its report.json. If it throws,
  // `run` has no number.
  std::string record(report::Run& run, const CommitLister& list_commits = {});
  // Gives the step of a saved run what `bisect` found, as later reports of the same failure will. Returns the
  // run's report.json.
  std::string add_bisection(report::Run& run, const std::string& step, const std::string& finding);
  // Until these are called for a saved run, later runs repeat its news. So a kill at any moment hides none.
  void mark_change_told(const report::Run& run, const report::RecipeRecord& recipe);
  void mark_warnings_told(const report::Run& run);

  // Newest first.
  std::vector<RunEntry> list(std::int64_t most);
  // With its locks.
  std::optional<report::Run> load(std::int64_t number);

 private:
  std::string save(const report::Run& run, std::int64_t number);

  Database database_;
};

}  // namespace ww::history
