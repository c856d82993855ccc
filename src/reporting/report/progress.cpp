#include "reporting/report/progress.h"

#include <fmt/core.h>
#include <sys/ioctl.h>

#include <algorithm>

#include "core/base/lines.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "reporting/diagnose/printable.h"
#include "reporting/report/summary.h"

namespace ww::report {
namespace {

using diagnose::printable;
using engine::Status;

std::string cause_line(const StepRecord& step) {
  constexpr std::size_t longest = 240;
  if (!step.cause) return {};
  return ": " + diagnose::shorten(first_line(step.cause->text), longest);
}

winsize size_of(int terminal) {
  winsize size{};
  if (::ioctl(terminal, TIOCGWINSZ, &size) != 0 || size.ws_col == 0) return {.ws_row = 24, .ws_col = 80};
  return size;
}

}  // namespace

Progress::Progress(ByteSink write, int terminal, Style style, bool verbose)
    : write_(std::move(write)), terminal_(terminal), style_(style), verbose_(verbose) {}

Progress::~Progress() {
  ended_.request();
  if (painter_.joinable()) painter_.join();
  running_.clear();
  redraw({});
}

void Progress::show(const engine::StepStarted& event) {
  const std::scoped_lock lock(mutex_);
  if (terminal_ < 0) {
    say(Colour::none, "started", event.step);
    return;
  }
  std::erase_if(running_, [&](const Running& it) { return it.name == event.step; });
  running_.push_back({event.step, std::chrono::steady_clock::now()});
  if (!painter_.joinable()) painter_ = std::thread([this] { keep_drawing(); });
}

void Progress::show(const engine::StepProgress& event) {
  const std::scoped_lock lock(mutex_);
  for (Running& step : running_) {
    if (step.name != event.step) continue;
    step.status =
        "  " + format_size(event.done) + (event.total == 0 ? "" : " of " + format_size(event.total));
  }
}

void Progress::show(const engine::StepOutput& event) {
  constexpr std::size_t longest = 1U << 16U;
  const std::scoped_lock lock(mutex_);
  std::string& text = unfinished_lines_[event.step] +=
      replace_all(replace_all(event.text, "\r\n", "\n"), "\r", "\n");
  const std::size_t end = text.size() > longest ? text.size() : text.rfind('\n') + 1;
  const std::string shown = take_lines(event.step, split_lines(std::string_view(text).substr(0, end)));
  text.erase(0, end);
  if (!shown.empty()) redraw(shown);
}

std::string Progress::take_lines(const std::string& step, const std::vector<std::string>& lines) {
  const auto running = std::ranges::find(running_, step, &Running::name);
  std::string shown;
  for (const std::string& line : lines) {
    if (verbose_)
      shown += fmt::format("{} {}\n", style_.paint(Colour::cyan, printable(step) + " |"), printable(line));
    if (running != running_.end() && !trim(line).empty())
      running->status = "  " + replace_all(trim(line), "\t", " ");
  }
  return shown;
}

void Progress::retrying(const StepRecord& step) {
  const std::scoped_lock lock(mutex_);
  say(Colour::magenta, "retrying", step.info.name + cause_line(step));
}

void Progress::finished(const StepRecord& step, std::size_t total) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(running_, [&](const Running& it) { return it.name == step.info.name; });
  if (const auto rest = unfinished_lines_.extract(step.info.name); rest && verbose_)
    redraw(take_lines(step.info.name, split_lines(rest.mapped())));
  total_ = total;
  done_ = std::min(done_ + 1, total);
  const engine::Outcome& outcome = step.outcome;
  if (outcome.status == Status::skipped && step.started && terminal_ < 0)
    say(Colour::cyan, "skipped", step.info.name);
  if (!step.failed() && !(step.passed() && (outcome.changed || (step.started && terminal_ < 0)))) return;
  const std::string text = fmt::format("{} ({})", step.info.name, format_duration(Seconds(outcome.seconds)));
  if (step.passed()) {
    say(outcome.changed ? Colour::yellow : Colour::green, outcome.changed ? "changed" : "ok", text);
  } else if (outcome.failure && !outcome.failure->needs.empty()) {
    // The run may add what it lacks. If it cannot, the recap shows the failure.
    say(Colour::magenta, "paused", text + cause_line(step));
  } else {
    say(outcome.status == Status::ignored ? Colour::magenta : Colour::red, status_name(outcome.status),
        text + cause_line(step));
  }
}

void Progress::show(const engine::Notice& notice) {
  // The recap shows each warning once, for all the steps that have it.
  if (notice.is_warning()) return;
  const std::scoped_lock lock(mutex_);
  say(Colour::cyan, "note", note_line(notice));
}

void Progress::say(Colour colour, std::string_view word, std::string_view text) {
  redraw(fmt::format("{} {}\n", style_.paint(colour, fmt::format("{:<8}", word)), printable(text)));
}

// One write a frame, so that nothing flickers.
void Progress::redraw(std::string above) {
  std::string frame =
      lines_drawn_ > 0 ? fmt::format("\r\x1b[{}A\x1b[J", lines_drawn_) + above : std::move(above);
  lines_drawn_ = 0;
  if (!running_.empty()) {
    const winsize size = size_of(terminal_);
    const auto draw = [&](const std::string& line) {
      frame += diagnose::shorten(printable(line), size.ws_col - 1U) + "\n";
      ++lines_drawn_;
    };
    draw(
        fmt::format("[{}/{}] {} running", done_, std::max(total_, done_ + running_.size()), running_.size()));
    for (const Running& step : running_) {
      if (lines_drawn_ >= size.ws_row / 2U) break;
      const Seconds elapsed = std::chrono::steady_clock::now() - step.since;
      draw(fmt::format("{:>7.1f}s {}{}", elapsed.count(), step.name, step.status));
    }
  }
  if (!frame.empty()) write_(frame);
}

void Progress::keep_drawing() {
  while (!ended_.wait_for(Seconds(0.1))) {
    const std::scoped_lock lock(mutex_);
    redraw({});
  }
}

}  // namespace ww::report
