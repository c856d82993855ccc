#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/base/text.h"
#include "core/base/units.h"
#include "reporting/history/comparison.h"
#include "reporting/report/summary.h"

namespace ww::history {
namespace {

// A wheel's name and tags, since a nightly's version changes every night.
std::string without_version(const std::string& wheel) {
  std::vector<std::string> parts = split(wheel, '-');
  if (parts.size() >= 5) parts.erase(parts.begin() + 1, parts.end() - 3);
  return join(parts, "-");
}

using Pins = std::map<std::string, std::string>;

const report::RecipeRecord* find_recipe(const report::Run& run, const std::string& name) {
  const auto found = std::find_if(run.recipes.begin(), run.recipes.end(),
                                  [&](const auto& it) { return it.info.name == name; });
  return found == run.recipes.end() ? nullptr : &*found;
}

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

// Those of the source, or those of all else.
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

}  // namespace

std::vector<Change> changes_between(const report::Run& before, const report::Run& after,
                                    const std::string& recipe) {
  const report::RecipeRecord* was = find_recipe(before, recipe);
  const report::RecipeRecord* is = find_recipe(after, recipe);
  if (was == nullptr || is == nullptr) return {};
  const Pins old_pins = with_variables(was->pins, before);
  const Pins new_pins = with_variables(is->pins, after);
  std::vector<Change> changes;
  add_differences(changes, old_pins, new_pins, true);
  if (was->info.digest != is->info.digest) changes.push_back({"the recipe was edited"});
  add_differences(changes, old_pins, new_pins, false);
  return changes;
}

namespace {

void note_slow_steps(Database& database, report::Run& run, std::int64_t number) {
  constexpr double least_delay = 5;
  constexpr std::size_t least_samples = 3;
  Statement past = database.prepare(
      "SELECT seconds FROM executions WHERE step = ? AND passed AND run < ? ORDER BY run DESC LIMIT 9");
  for (const report::StepRecord& step : run.steps) {
    const double seconds = step.outcome.seconds;
    if (!step.passed() || !step.ran() || step.outcome.attempts > 1 || seconds < least_delay) continue;
    std::vector<double> samples;
    for (past.with(step.info.name, number); past.next();) samples.push_back(past.real(0));
    if (samples.size() < least_samples) continue;
    std::sort(samples.begin(), samples.end());
    const double usual = samples[samples.size() / 2];
    if (seconds < 2 * usual || seconds < usual + least_delay) continue;
    run.notes.push_back(
        {step.info.name, fmt::format("slower than usual: {}, against {}", format_duration(Seconds(seconds)),
                                     format_duration(Seconds(usual)))});
  }
}

void note_grown_wheels(Database& database, report::Run& run, std::int64_t number) {
  constexpr std::int64_t least_growth = std::int64_t{10} * 1024;
  Statement past = database.prepare("SELECT size, run FROM wheel_sizes WHERE wheel = ?");
  Statement save = database.prepare("REPLACE INTO wheel_sizes VALUES (?, ?, ?)");
  for (const engine::FileDelivered& file : run.files) {
    if (!file.path.ends_with(".whl")) continue;
    const std::string name = fs::path(file.path).filename();
    const auto size = static_cast<std::int64_t>(file.size);
    if (past.with(without_version(name)).next()) {
      const std::int64_t old_size = past.integer(0);
      if (size - old_size >= std::max(least_growth, old_size / 10)) {
        run.notes.push_back({.text = fmt::format("{} grew from {} in run {} to {}", name,
                                                 format_size(static_cast<std::uint64_t>(old_size)),
                                                 past.integer(1), format_size(file.size))});
      }
    }
    save.with(without_version(name), size, number).run();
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
    database.prepare("REPLACE INTO mirror_failures VALUES (?, ?)").with(mirror, number).run();
    Statement past = database.prepare(
        "SELECT count(*), min(run) FROM mirror_failures JOIN runs ON run = number "
        "WHERE mirror = ? AND unix_millis > ?");
    past.with(mirror, run.unix_millis - window_millis).next();
    if (past.integer(0) < least_runs) continue;
    run.notes.push_back({.text = fmt::format("{} keeps failing: in {} runs since run {}", mirror,
                                             past.integer(0), past.integer(1))});
  }
}

}  // namespace

void note_drift(Database& database, report::Run& run, std::int64_t number) {
  note_slow_steps(database, run, number);
  note_grown_wheels(database, run, number);
  note_failing_mirrors(database, run, number);
}

}  // namespace ww::history
