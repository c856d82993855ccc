// `wheelworks history`: a line for each past run.
#include "history/history.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "base/units.h"
#include "cli/options.h"
#include "cli/request.h"
#include "diagnose/printable.h"

namespace ww::cli {
namespace {

using history::RunEntry;

std::string format_table(const std::vector<RunEntry>& entries) {
  if (entries.empty()) return "No runs yet.\n";
  constexpr std::size_t widest_summary = 120;
  std::size_t width = std::string_view("RECIPES").size();
  for (const RunEntry& entry : entries) width = std::max(width, entry.recipes.size());
  const auto row = [&](const auto&... cells) {
    const std::string line = fmt::format("{1:<5} {2:<16}  {3:>7}  {4:<10}  {5:<{0}}  {6}", width, cells...);
    return std::string(trim(line)) + "\n";
  };
  std::string text = row("RUN", "STARTED (UTC)", "TIME", "RESULT", "RECIPES", "WHAT HAPPENED");
  for (const RunEntry& entry : entries) {
    text += row(entry.number, format_utc(entry.unix_millis / 1000, "%Y-%m-%d %H:%M"),
                format_duration(Seconds(entry.seconds)), entry.result, diagnose::printable(entry.recipes),
                diagnose::shorten(diagnose::printable(entry.summary), widest_summary));
  }
  return text;
}

std::string format_json_lines(const std::vector<RunEntry>& entries) {
  std::string text;
  for (const RunEntry& entry : entries) {
    const nlohmann::ordered_json line{{"run", entry.number},
                                      {"started", format_utc(entry.unix_millis / 1000, "%Y-%m-%dT%H:%M:%SZ")},
                                      {"seconds", std::round(entry.seconds * 1000) / 1000},
                                      {"result", entry.result},
                                      {"exit_code", entry.exit_code},
                                      {"recipes", split(entry.recipes, ' ')},
                                      {"summary", entry.summary}};
    text += line.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
  }
  return text;
}

int run_history(const Arguments& arguments) {
  const std::uint64_t limit = arguments.number("--limit", 1).value_or(20);
  const fs::path folder = state_dir(arguments);
  std::vector<RunEntry> entries;
  if (history::History::exists(folder))
    entries = history::History(folder).list(static_cast<std::int64_t>(limit));
  print(arguments.has("--json") ? format_json_lines(entries) : format_table(entries));
  return 0;
}

Command describe_history() {
  return {.name = "history",
          .summary = "List past runs, newest first",
          .options = {{.name = "--limit", .value_name = "N", .help = "How many runs to list (default: 20)"},
                      {.name = "--json", .help = "Print one JSON object a line"},
                      state_dir_option()},
          .run = run_history};
}

const Registration history_registration(describe_history);

}  // namespace
}  // namespace ww::cli
