// Connects a run's events to the terminal, the report folder and the history.
#pragma once

#include <memory>

#include "base/error.h"
#include "base/file.h"
#include "diagnose/rules.h"
#include "engine/events.h"
#include "report/style.h"
#include "run/request.h"

namespace ww::run {

// Coloured on a terminal, unless NO_COLOR is set.
report::Style output_style();

class Reporting : public engine::EventSink {
 public:
  // Clears the previous run's logs. Throws for a report folder that cannot be made.
  explicit Reporting(const Request& request);
  Reporting(const Reporting&) = delete;
  Reporting& operator=(const Reporting&) = delete;
  ~Reporting() override;

  // Inside the report folder; unless the run is a build, inside the cache.
  const fs::path& log_dir() const;

  // RunFinished writes the reports and prints the recap. Never throws.
  void on_event(const engine::Event& event) override;

  // Why the reports could not be written, once the run has finished. It has been shown already.
  const std::optional<Error>& write_error() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace ww::run
