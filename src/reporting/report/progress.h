// Shows a run while it goes: a line for each step that ends, and on a terminal the running steps below them.
#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <thread>

#include "core/base/cancellation.h"
#include "reporting/report/run.h"
#include "reporting/report/style.h"

namespace ww::report {

class Progress {
 public:
  // `terminal` is the descriptor that `write` draws on, or -1 for plain lines. If `verbose`, each line of
  // output is shown, and not only the last.
  Progress(ByteSink write, int terminal, Style style, bool verbose = false);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  // Leaves nothing of the live lines.
  ~Progress();

  void show(const engine::StepStarted& event);
  void show(const engine::StepProgress& event);
  void show(const engine::StepOutput& event);
  void show(const engine::Notice& notice);
  void retrying(const StepRecord& step);
  // Says nothing of a cache hit. `total` is the number of steps planned so far.
  void finished(const StepRecord& step, std::size_t total);

 private:
  struct Running {
    std::string name;
    std::chrono::steady_clock::time_point since;
    std::string status;  // the amount downloaded, or the last line of output
  };

  // Notes the last of these lines as the status of the step, and returns those that are to be printed.
  std::string take_lines(const std::string& step, const std::vector<std::string>& lines);
  void say(Colour colour, std::string_view word, std::string_view text);
  void redraw(std::string above);
  void keep_drawing();

  ByteSink write_;
  int terminal_;
  Style style_;
  bool verbose_;
  std::mutex mutex_;
  std::vector<Running> running_;
  std::map<std::string, std::string> unfinished_lines_;  // by step
  std::size_t done_ = 0;
  std::size_t total_ = 0;
  std::size_t lines_drawn_ = 0;
  Cancellation ended_;
  std::thread painter_;
};

}  // namespace ww::report
