// Writes the recap that ends a run, and its short form for mail.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>

#include "core/base/lines.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "reporting/diagnose/printable.h"
#include "reporting/report/formats.h"
#include "reporting/report/release_table.h"
#include "reporting/report/summary.h"

namespace ww::report {
namespace {

using diagnose::printable;
using engine::Status;

// How much of each list is shown.
struct Limits {
  std::size_t timings = 0;
  std::size_t problems = 0;
  std::size_t lines = 0;
};

constexpr Limits recap_limits{.timings = 20, .problems = 10, .lines = 12};
constexpr Limits mail_limits{.timings = 3, .problems = 3, .lines = 4};

Colour column_colour(std::string_view column) {
  if (column == "ok" || column == "rescued") return Colour::green;
  if (column == "changed") return Colour::yellow;
  if (column == "skipped") return Colour::cyan;
  return column == "ignored" ? Colour::magenta : Colour::red;
}

std::string host_lines(const Run& run, const Style& style) {
  std::string text = fmt::format("\n{:*<80}\n", "PLAY RECAP ");
  for (const auto& [host, tally] : tally_by_host(run)) {
    Colour colour = tally.changed > 0 ? Colour::yellow : Colour::green;
    if (tally.failed + tally.unreachable > 0) colour = Colour::red;
    text += style.paint(colour, fmt::format("{:<26}", printable(host))) + " :";
    for (const auto& [column, count] : tally.columns()) {
      const std::string field = fmt::format("{}={:<4}", column, count);
      text += " " + style.paint(count > 0 ? column_colour(column) : Colour::none, field);
    }
    text += "\n";
  }
  return text;
}

std::string clock_time(double seconds) {
  const long millis = std::lround(seconds * 1000);
  return fmt::format("{}:{:02}:{:02}.{:03}", millis / 3600000, millis / 60000 % 60, millis / 1000 % 60,
                     millis % 1000);
}

std::string time_line(const Run& run, const Steps& timed) {
  const auto last = std::ranges::max_element(timed, {}, &StepRecord::finished);
  const std::time_t end = (run.unix_millis + std::llround(run.seconds * 1000)) / 1000;
  std::tm parts{};
  ::localtime_r(&end, &parts);
  std::array<char, 80> date{};
  const std::size_t length = std::strftime(date.data(), date.size(), "%A %d %B %Y  %H:%M:%S %z", &parts);
  const std::string text =
      fmt::format("{} ({})       {} ***", std::string_view(date.data(), length),
                  clock_time(last == timed.end() ? 0 : (*last)->outcome.seconds), clock_time(run.seconds));
  return fmt::format("\n{:*<79} \n{:=<79} \n", text, "");
}

std::string timing_lines(const Run& run, std::size_t most) {
  constexpr double shortest_shown = 0.005;
  Steps timed = run.steps_where([&](const StepRecord& step) {
    return (step.passed() || step.ran()) && step.outcome.seconds >= shortest_shown;
  });
  std::string text = time_line(run, timed);
  timed = longest_first(timed);
  timed.resize(std::min(timed.size(), most));
  for (const StepRecord* step : timed) {
    const engine::StepInfo& info = step->info;
    const std::string target = info.target.empty() ? "" : "(" + info.target + ") ";
    text +=
        fmt::format("{:-<70}{:->9}\n", printable(fmt::format("{} : {}{} ", info.recipe, target, info.title)),
                    fmt::format(" {:.2f}s", step->outcome.seconds));
  }
  return text;
}

// Indents every line, so that none can pass for a line of ours.
std::string indented(std::string_view text) {
  return "  " + replace_all(printable(text), "\n", "\n  ") + "\n";
}

std::string section(std::string_view title, const std::vector<std::string>& lines, std::size_t most) {
  if (lines.empty()) return {};
  std::string text = fmt::format("\n{}:\n", title);
  for (std::size_t i = 0; i < std::min(lines.size(), most); ++i) text += indented(lines[i]);
  return lines.size() > most ? text + fmt::format("  and {} more\n", lines.size() - most) : text;
}

// The warnings come on top of `most`.
std::string notes_section(const Run& run, std::size_t most) {
  return section("Notes", note_lines(run), most + warning_lines(run, run.notes).size());
}

std::string unfinished_lines(const Run& run) {
  std::string text;
  for (const auto& [title, status] :
       {std::pair("Blocked", Status::blocked), {"Cancelled", Status::cancelled}}) {
    const Steps steps =
        run.steps_where([wanted = status](const StepRecord& step) { return step.outcome.status == wanted; });
    if (!steps.empty()) text += fmt::format("{}: {}\n", title, printable(list_names(steps, 4)));
  }
  return text.empty() ? text : "\n" + text;
}

std::string critical_path_line(const Run& run) {
  constexpr std::size_t most = 6;
  const Steps path = critical_path(run);
  if (path.empty()) return {};
  double total = 0;
  for (const StepRecord* step : path) total += step->outcome.seconds;
  const double shortest_shown = longest_first(path)[std::min(path.size(), most) - 1]->outcome.seconds;
  std::vector<std::string> parts;
  std::size_t shown = 0;
  for (const StepRecord* step : path) {
    if (step->outcome.seconds >= shortest_shown && shown++ < most) {
      parts.push_back(step->info.name);
    } else if (parts.empty() || parts.back() != "...") {
      parts.emplace_back("...");
    }
  }
  return fmt::format("\nCritical path ({}): {}\n", format_duration(std::chrono::duration<double>(total)),
                     printable(join(parts, " > ")));
}

std::string mirror_lines(const Run& run, std::size_t most) {
  std::vector<std::string> lines;
  for (const engine::LocationFailed& failed : run.failed_locations) {
    lines.push_back(failed.location + ": " + failed.reason);
  }
  return section("Mirrors that failed", lines, most);
}

std::string problem_lines(const Run& run, const Problem& problem, const Style& style) {
  constexpr std::size_t longest_cause = 2000;
  const StepRecord& first = problem.first();
  const diagnose::Cause& cause = problem.cause();
  const bool fatal = first.fails_the_run();
  std::string text =
      fmt::format("\n{} {}\n", style.paint(fatal ? Colour::red : Colour::magenta, problem.label()),
                  printable(list_names(problem.steps, 6)));
  text += indented(cause.kind + ": " + diagnose::shorten(cause.text, longest_cause));
  if (first.is_quarantined()) text += indented("quarantined: " + first.info.quarantine);
  for (const std::string& line : problem.trend_lines()) text += indented(line);
  if (first.passed()) return text;
  if (fatal) text += diagnose::format_evidence(cause, "  ");
  if (!cause.hint.empty()) text += indented("hint:  " + cause.hint);
  if (first.outcome.placement) text += indented("node:  " + placement_text(first));
  if (!first.outcome.log.empty()) text += indented("log:   " + first.outcome.log);
  if (first.info.has_shell) text += indented("shell: " + shell_command(run, first));
  return text;
}

std::string all_problem_lines(const Run& run, const Style& style, std::size_t most) {
  const std::vector<Problem> all = problems(run);
  std::string text;
  for (std::size_t i = 0; i < std::min(all.size(), most); ++i) text += problem_lines(run, all[i], style);
  if (all.size() > most)
    text += fmt::format("\nThe reports have {}.\n", count_of(all.size() - most, "more cause"));
  return text;
}

std::string wheel_lines(const Run& run) {
  std::vector<std::string> wheels;
  std::vector<std::string> others;
  // The table of the release has a line for each package of a collection.
  std::set<std::string> in_table;
  for (const ReleaseRow& row : run.release) {
    if (!row.package.empty()) in_table.insert(row.wheel);
  }
  for (const engine::FileDelivered& file : run.files) {
    if (in_table.contains(base_name(file.path))) continue;
    std::vector<std::string>& lines = file.is_export && !file.path.ends_with(".whl") ? others : wheels;
    lines.push_back(fmt::format("{}  {}  sha256:{}", file.path, format_size(file.size), file.digest.hex()));
  }
  std::sort(wheels.begin(), wheels.end());
  std::sort(others.begin(), others.end());
  return section("Wheels", wheels, wheels.size()) + section("Exported", others, recap_limits.lines);
}

std::string release_section(const Run& run, const Style& style) {
  const std::vector<ReleaseLine> lines = release_lines(run.release);
  if (lines.empty()) return {};
  std::size_t platform_width = 0;
  std::size_t pythons_width = 0;
  for (const ReleaseLine& line : lines) {
    platform_width = std::max(platform_width, line.platform.size());
    pythons_width = std::max(pythons_width, line.pythons.size());
  }
  const auto missing = static_cast<std::size_t>(std::ranges::count(run.release, "", &ReleaseRow::wheel));
  std::string text =
      fmt::format("\nRelease: {} of {} delivered\n", run.release.size() - missing, run.release.size());
  for (const ReleaseLine& line : lines) {
    const std::string state = fmt::format("{:<9}", line.state());
    text += fmt::format("  {:<{}}  {:<{}}  {}  {}\n", printable(line.platform), platform_width,
                        printable(line.pythons), pythons_width,
                        style.paint(line.is_delivered ? Colour::none : Colour::red, state), line.tests);
  }
  return text;
}

// Repeats the first cause, which a long list of wheels may have pushed off the screen.
std::string closing_lines(const Run& run, const Style& style) {
  constexpr std::size_t longest = 200;
  if (run.end.exit_code == 0) return {};
  const std::string text = "\n" + style.paint(Colour::red, printable(headline(run)));
  const std::vector<Problem> all = problems(run);
  if (run.result() != "failure" || all.empty() || run.files.empty()) return text + ".\n";
  const std::string& cause = all.front().cause().text;
  return text + ":\n" + indented(diagnose::shorten(first_line(cause), longest));
}

}  // namespace

std::string format_recap(const Run& run, const Style& style) {
  const Limits& limits = recap_limits;
  // Nobody studies where a good run of under a minute spent its time.
  const bool is_brief = run.end.exit_code == 0 && run.seconds < 60;
  return host_lines(run, style) + timing_lines(run, is_brief ? mail_limits.timings : limits.timings) +
         unfinished_lines(run) + (is_brief ? "" : critical_path_line(run)) +
         section("Cluster", cluster_lines(run), limits.timings) + mirror_lines(run, limits.lines) +
         notes_section(run, limits.lines) + all_problem_lines(run, style, limits.problems) +
         wheel_lines(run) + release_section(run, style) + closing_lines(run, style);
}

std::string format_mail(const Run& run, const Style& style) {
  const Limits& limits = mail_limits;
  return printable(headline(run)) + ".\n" + all_problem_lines(run, style, limits.problems) +
         host_lines(run, style) + timing_lines(run, limits.timings) + unfinished_lines(run) +
         mirror_lines(run, limits.lines) + notes_section(run, limits.lines) + release_section(run, style);
}

}  // namespace ww::report
