// Connects a run's events to the terminal, the report folder and the history.
#pragma once

#include <memory>

#include "app/run/request.h"
#include "core/engine/events.h"
#include "reporting/history/comparison.h"
#include "reporting/report/style.h"

namespace ww::run {

// Coloured on a terminal, unless NO_COLOR is set.
report::Style output_style();
// Whether the steps' output is shown while they run, in whole or in part.
bool shows_output(const Request& request);

// RunFinished writes the reports, and is the last event that counts. No event throws.
class Reporting : public engine::EventSink {
 public:
  // Inside the report folder for a build, and otherwise inside the cache.
  virtual const fs::path& log_dir() const = 0;
  // Once the run has finished. If not, the reason has been shown.
  virtual bool wrote_reports() const = 0;
  virtual report::Run& run() = 0;
  // Also if the history has since made a failure of it.
  virtual bool was_superseded() const = 0;
  // Prints the recap, unless it has been printed.
  virtual void show() = 0;
};

// Clears the previous run's logs. Throws for a report folder that cannot be made.
std::unique_ptr<Reporting> start_reporting(const Request& request, const std::vector<std::string>& recipes,
                                           history::CommitLister list_commits = {});

}  // namespace ww::run
