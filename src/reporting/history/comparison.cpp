#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/base/text.h"
#include "core/base/units.h"
#include "reporting/history/comparison.h"

namespace ww::history {
namespace {

// A wheel's name and tags, since a nightly's version changes every night.
std::string without_version(const std::string& wheel) {
  std::vector<std::string> parts = split(wheel, '-');
  if (parts.size() >= 5) parts.erase(parts.begin() + 1, parts.end() - 3);
  return join(parts, "-");
}

// The names of pins, such as "source: commit", are keys of report.json, which never change.
using Pins = std::map<std::string, std::string>;

// Commits and digests are cut to the length at which people compare them.
std::string brief(const std::string& value) {
  const std::size_t digits = std::min(value.find_first_not_of("0123456789abcdef"), value.size());
  return digits >= 40 ? value.substr(0, 12) + value.substr(digits) : value;
}

Pins with_variables(Pins pins, const report::Run& run) {
  for (const std::string& setting : run.option_values("--set")) {
    if (const auto parts = split_once(setting, "="))
      pins["--set " + std::string(parts->first)] = parts->second;
  }
  return pins;
}

// A run that failed early, or built fewer Pythons, never reached some entries of its lock.
bool has_entry_of(const Pins& pins, const std::string& name) {
  const auto parts = split_once(name, ": ");
  if (!parts) return true;
  const std::string entry = std::string(parts->first) + ": ";
  const auto next = pins.lower_bound(entry);
  return next != pins.end() && next->first.starts_with(entry);
}

// Adds the differences among the source's pins, or those among all others.
void add_differences(std::vector<Change>& changes, const Pins& before, const Pins& after, bool of_source) {
  for (const auto& [name, value] : after) {
    const auto old = before.find(name);
    // A commit's subject is shown beside it.
    if (name.ends_with(": subject") || name.starts_with("source") != of_source) continue;
    if (old == before.end()) {
      changes.push_back({fmt::format("{} {} (added)", name, brief(value))});
    } else if (old->second != value) {
      const auto subject =
          name.ends_with(": commit") ? after.find(replace_all(name, ": commit", ": subject")) : after.end();
      const std::string text = fmt::format("{} {} -> {}{}", name, brief(old->second), brief(value),
                                           subject == after.end() ? "" : " (" + subject->second + ")");
      changes.push_back({text, name, old->second, value});
    }
  }
  for (const auto& [name, value] : before) {
    if (!after.contains(name) && has_entry_of(after, name) && name.starts_with("source") == of_source)
      changes.push_back({fmt::format("{} {} (removed)", name, brief(value))});
  }
}

// The step's last passing times before the run `number`, the shortest first.
std::vector<double> recent_times(Database& database, const std::string& step, std::int64_t number) {
  const std::vector<Row> rows = database.run(
      "SELECT seconds FROM executions WHERE step = ? AND passed AND run < ? ORDER BY run DESC LIMIT 9",
      {step, number});
  std::vector<double> times = transformed(rows, [](const Row& row) { return row[0].real; });
  std::ranges::sort(times);
  return times;
}

void note_slow_steps(Database& database, report::Run& run, std::int64_t number) {
  constexpr double least_delay = 5;
  constexpr std::size_t least_samples = 3;
  for (const report::StepRecord& step : run.steps) {
    const double seconds = step.outcome.seconds;
    if (!step.passed() || !step.ran() || step.outcome.attempts > 1 || seconds < least_delay) continue;
    const std::vector<double> samples = recent_times(database, step.info.name, number);
    if (samples.size() < least_samples) continue;
    const double usual = samples[samples.size() / 2];
    if (seconds < 2 * usual || seconds < usual + least_delay) continue;
    run.notes.push_back(
        {step.info.name, fmt::format("slower than usual: {}, against {}", format_duration(Seconds(seconds)),
                                     format_duration(Seconds(usual)))});
  }
}

void note_grown_wheels(Database& database, report::Run& run, std::int64_t number) {
  constexpr std::int64_t least_growth = std::int64_t{10} * 1024;
  for (const engine::FileDelivered& file : run.files) {
    if (!file.path.ends_with(".whl")) continue;
    const std::string name = fs::path(file.path).filename();
    const auto size = static_cast<std::int64_t>(file.size);
    const std::string wheel = without_version(name);
    if (const auto past = database.first_row("SELECT size, run FROM wheel_sizes WHERE wheel = ?", {wheel})) {
      const std::int64_t old_size = past->at(0).integer.value();
      if (size - old_size >= std::max(least_growth, old_size / 10)) {
        run.notes.push_back({.text = fmt::format("{} grew from {} in run {} to {}", name,
                                                 format_size(static_cast<std::uint64_t>(old_size)),
                                                 past->at(1).text, format_size(file.size))});
      }
    }
    database.run("REPLACE INTO wheel_sizes VALUES (?, ?, ?)", {wheel, size, number});
  }
}

// A URL's scheme and host, or a file's folder.
std::string mirror_of(const std::string& location) {
  const std::size_t scheme = location.find("://");
  if (scheme == std::string::npos || location.starts_with("file:"))
    return location.substr(0, location.rfind('/'));
  return location.substr(0, location.find('/', scheme + 3));
}

void note_failing_mirrors(Database& database, report::Run& run, std::int64_t number) {
  constexpr std::int64_t least_runs = 3;
  constexpr std::int64_t window_millis = std::int64_t{14} * 86'400'000;
  std::set<std::string> mirrors;
  for (const engine::LocationFailed& failed : run.failed_locations)
    mirrors.insert(mirror_of(failed.location));
  for (const std::string& mirror : mirrors) {
    database.run("REPLACE INTO mirror_failures VALUES (?, ?)", {mirror, number});
    const char* const sql =
        "SELECT count(*), min(run) FROM mirror_failures JOIN runs ON run = number "
        "WHERE mirror = ? AND unix_millis > ?";
    const Row past = database.run(sql, {mirror, run.unix_millis - window_millis}).at(0);
    if (past[0].integer < least_runs) continue;
    run.notes.push_back({.text = fmt::format("{} keeps failing: in {} runs since run {}", mirror,
                                             past[0].text, past[1].text)});
  }
}

}  // namespace

std::vector<Change> changes_between(const report::Run& before, const report::Run& after,
                                    const std::string& recipe) {
  const report::RecipeRecord& was = before.recipe(recipe);
  const report::RecipeRecord& is = after.recipe(recipe);
  if (was.info.name != recipe || is.info.name != recipe) return {};
  const Pins old_pins = with_variables(was.pins, before);
  const Pins new_pins = with_variables(is.pins, after);
  std::vector<Change> changes;
  add_differences(changes, old_pins, new_pins, true);
  if (was.info.digest != is.info.digest) changes.push_back({"the recipe was edited"});
  add_differences(changes, old_pins, new_pins, false);
  return changes;
}

void note_drift(Database& database, report::Run& run, std::int64_t number) {
  note_slow_steps(database, run, number);
  note_grown_wheels(database, run, number);
  note_failing_mirrors(database, run, number);
}

}  // namespace ww::history
