// The History keeps past runs in the state folder. Unlike the cache they are users' data, and are never
// dropped.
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
  std::function<report::Run()> load;  // reads the whole run, which may be large
};

class History {
 public:
  explicit History(const fs::path& state_dir);
  // Throws Fault::input if the folder has files of the history's names that are another program's.
  static void check_folder(const fs::path& state_dir);
  // The newest runs first. A folder without a history has none, and is left as it is.
  static std::vector<RunEntry> list(const fs::path& state_dir, std::int64_t most = 200);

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

  // The run comes with its locks.
  std::optional<report::Run> load(std::int64_t number);

 private:
  std::string save(const report::Run& run, std::int64_t number);

  Database database_;
};

}  // namespace ww::history
