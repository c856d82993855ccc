#include "reporting/report/summary.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <ranges>

#include "core/base/text.h"
#include "reporting/report/find_cause.h"

namespace ww::report {
namespace {

using engine::Status;

std::vector<std::pair<Trend, Steps>> by_trend(const Steps& steps) {
  std::vector<std::pair<Trend, Steps>> groups;
  for (const StepRecord* step : steps) {
    if (!step->trend) continue;
    const Trend& trend = *step->trend;
    auto group = std::ranges::find(groups, trend, &std::pair<Trend, Steps>::first);
    if (group == groups.end()) group = groups.insert(group, {trend, {}});
    group->second.push_back(step);
  }
  return groups;
}

struct Chain {
  const StepRecord* last = nullptr;
  const Chain* before = nullptr;
  double seconds = 0;
};

double seconds_of(const Chain* chain) {
  return chain == nullptr ? 0 : chain->seconds;
}

// What a warning has in common with that of the same step for another Python, architecture or record.
std::string for_any_target(const Run& run, const engine::Notice& note) {
  static const RE2 python_in_name(R"(\b(cp|pp|gp)3(\d+t?)\b)");
  static const RE2 architecture_in_name(R"(\b(aarch64|i686|armv7l|ppc64le|s390x|riscv64)\b)");
  std::string text = note.text;
  std::string kind;
  std::string minor;
  if (RE2::PartialMatch(note.step, python_in_name, &kind, &minor))
    RE2::GlobalReplace(&text, fmt::format(R"(\b({}3|cpython-3|python3\.){}\b)", kind, minor), "PYTHON");
  std::string architecture = "x86_64";
  RE2::PartialMatch(note.step, architecture_in_name, &architecture);
  std::string owner = note.step.substr(0, note.step.find('/'));
  for (const ReleaseRow& row : run.release) {
    if (!row.package.empty() && contains(note.step, '/' + row.package + '-'))
      owner = row.recipe + row.package;
  }
  return join({owner, base_name(note.step), replace_all(text, architecture, "MACHINE")}, "\n");
}

}  // namespace

std::vector<std::pair<std::string_view, unsigned>> Tally::columns() const {
  return {{"ok", ok},           {"changed", changed}, {"unreachable", unreachable}, {"failed", failed},
          {"skipped", skipped}, {"rescued", rescued}, {"ignored", ignored}};
}

std::string_view Problem::label() const {
  const StepRecord& step = first();
  if (step.passed()) return "RETRIED";
  if (step.outcome.status == Status::ignored) return step.info.quarantine.empty() ? "IGNORED" : "QUARANTINED";
  return step.outcome.status == Status::unreachable ? "UNREACHABLE" : "FAILED";
}

std::vector<std::string> Problem::trend_lines() const {
  constexpr std::size_t most_changes = 6;
  std::vector<std::string> lines;
  for (const auto& [trend, members] : by_trend(steps)) {
    const std::string which = members.size() == steps.size() ? "" : " (" + list_names(members, 3) + ")";
    lines.push_back(trend.text + which);
    for (std::size_t i = 0; i < std::min(trend.changes.size(), most_changes); ++i) {
      lines.push_back("  " + trend.changes[i]);
    }
    if (trend.changes.size() > most_changes) {
      lines.push_back(fmt::format("  and {} more, in report.json", trend.changes.size() - most_changes));
    }
    if (!trend.bisection.empty()) {
      lines.push_back("bisect: " + trend.bisection);
    } else if (trend.commits.size() == 1) {
      lines.push_back("the only commit since then: " + trend.commits.front());
    } else if (trend.commits.size() > 1) {
      constexpr std::size_t most_commits = 10;
      lines.push_back(fmt::format("{} since then, of which `wheelworks bisect` finds the one:",
                                  count_of(trend.commits.size(), "commit")));
      for (const std::string& commit : trend.commits | std::views::take(most_commits))
        lines.push_back("  " + commit);
      if (trend.commits.size() > most_commits) lines.emplace_back("  and more, in report.json");
    }
  }
  return lines;
}

std::string host_of(const engine::StepInfo& step) {
  return step.target.empty() ? step.recipe : step.recipe + "/" + step.target;
}

std::map<std::string, Tally> tally_by_host(const Run& run) {
  std::map<std::string, Tally> hosts;
  for (const StepRecord& step : run.steps) {
    Tally& tally = hosts[host_of(step.info)];
    const Status status = step.outcome.status;
    const bool ok = status == Status::ok || status == Status::ignored;
    tally.ok += ok ? 1 : 0;
    tally.changed += ok && step.outcome.changed ? 1 : 0;
    tally.unreachable += status == Status::unreachable ? 1 : 0;
    tally.failed += status == Status::failed ? 1 : 0;
    tally.skipped += status == Status::skipped ? 1 : 0;
    tally.rescued += ok && step.outcome.rescued ? 1 : 0;
    tally.ignored += status == Status::ignored ? 1 : 0;
  }
  return hosts;
}

Steps critical_path(const Run& run) {
  std::unordered_map<std::string_view, Chain> chains;
  std::map<double, const Chain*> longest_by;  // of those that had ended by that time
  const Chain* longest = nullptr;
  // In the order of finishing, each step comes after all that it needs.
  Steps order = run.steps_where([](const StepRecord& step) { return step.finished.has_value(); });
  std::ranges::stable_sort(order, {}, &StepRecord::finished);
  for (const StepRecord* step : order) {
    // A step also waited for the queries whose answers it was planned from.
    const auto later = longest_by.lower_bound(step->planned);
    const Chain* before = later == longest_by.begin() ? nullptr : std::prev(later)->second;
    for (const std::string& need : step->needs) {
      const auto found = chains.find(need);
      if (found != chains.end() && seconds_of(&found->second) > seconds_of(before)) before = &found->second;
    }
    const Chain chain{step, before, seconds_of(before) + (step->ran() ? step->outcome.seconds : 0)};
    const Chain& added = chains.emplace(step->info.name, chain).first->second;
    if (added.seconds > seconds_of(longest)) longest = longest_by[*step->finished] = &added;
  }
  Steps path;
  for (; longest != nullptr; longest = longest->before) {
    if (longest->last->ran()) path.push_back(longest->last);
  }
  return {path.rbegin(), path.rend()};
}

Steps longest_first(Steps steps) {
  std::ranges::stable_sort(steps, std::greater(),
                           [](const StepRecord* step) { return step->outcome.seconds; });
  return steps;
}

Steps in_order_of_starting(Steps steps) {
  std::ranges::stable_sort(steps, {}, &StepRecord::started);
  return steps;
}

std::string list_names(const Steps& steps, std::size_t most) {
  return list_some(transformed(steps, [](const StepRecord* step) { return step->info.name; }), most);
}

std::vector<Problem> problems(const Run& run) {
  std::vector<Problem> found;
  std::unordered_map<std::string, std::size_t> places;
  for (const StepRecord& step : run.steps) {
    if (!step.cause || !(step.failed() || step.passed())) continue;
    const std::string key =
        fmt::format("{}\n{}\n{}", Problem{{&step}}.label(), step.info.quarantine, signature(*step.cause));
    const auto [place, added] = places.try_emplace(key, found.size());
    if (added) found.emplace_back();
    found[place->second].steps.push_back(&step);
  }
  std::stable_partition(found.begin(), found.end(),
                        [](const Problem& it) { return it.first().fails_the_run(); });
  return found;
}

bool has_warnings(const Run& run) {
  return std::ranges::any_of(run.notes, &engine::Notice::is_warning);
}

std::string note_line(const engine::Notice& note) {
  return note.step.empty() ? note.text : note.step + ": " + note.text;
}

std::vector<std::string> warning_lines(const Run& run, const std::vector<engine::Notice>& notes) {
  std::vector<std::pair<std::string, std::vector<std::string>>> warnings;  // each with its steps
  std::map<std::string, std::size_t> places;
  for (const engine::Notice& note : notes) {
    if (!note.is_warning()) continue;
    const auto [place, is_new] = places.emplace(for_any_target(run, note), warnings.size());
    if (is_new) warnings.push_back({note.text, {}});
    warnings[place->second].second.push_back(note.step);
  }
  return transformed(warnings, [](const auto& each) {
    return note_line({.step = list_some(each.second, 1), .text = each.first});
  });
}

std::vector<std::string> note_lines(const Run& run) {
  Steps recovered;
  std::map<std::string, Steps> not_hermetic;
  std::map<std::string, Steps> emulated;
  for (const StepRecord& step : run.steps) {
    if (step.trend && !step.cause) recovered.push_back(&step);
    if (step.passed() && !step.info.not_hermetic.empty())
      not_hermetic[step.info.not_hermetic].push_back(&step);
    if ((step.passed() || step.failed()) && !step.info.emulated.empty())
      emulated[step.info.emulated].push_back(&step);
  }
  std::vector<std::string> lines = warning_lines(run, run.notes);
  for (const auto& [trend, steps] : by_trend(recovered)) {
    lines.push_back(list_names(steps, 4) + ": " + trend.text);
  }
  for (const engine::Notice& note : run.notes) {
    if (!note.is_warning()) lines.push_back(note_line(note));
  }
  for (const auto& [architecture, steps] : emulated)
    lines.push_back(
        fmt::format("{}: emulated, and not run on a real {}", list_names(steps, 4), architecture));
  for (const auto& [reason, steps] : not_hermetic) {
    lines.push_back(fmt::format("{}: not hermetic ({})", list_names(steps, 4), reason));
  }
  return lines;
}

std::string source_commit(const Run& run) {
  for (const RecipeRecord& recipe : run.recipes) {
    if (const auto own = recipe.pins.find("source: commit"); own != recipe.pins.end()) return own->second;
    for (const auto& [name, value] : recipe.pins) {
      if (name.ends_with("source: commit")) return value;
    }
  }
  return {};
}

std::string placement_text(const StepRecord& step) {
  const std::optional<engine::Placement>& place = step.outcome.placement;
  if (!place) return {};
  return fmt::format("{} (job {}), queued {:.2f}s", place->node, place->job, place->queued_seconds);
}

std::vector<std::string> cluster_lines(const Run& run) {
  const auto is_placed = [](const StepRecord& step) { return step.outcome.placement.has_value(); };
  std::vector<std::string> lines;
  for (const StepRecord* step : longest_first(run.steps_where(is_placed)))
    lines.push_back(step->info.name + ": " + placement_text(*step));
  return lines;
}

std::string headline(const Run& run) {
  const std::vector<std::string> names = run.recipe_names();
  std::string text = run.number ? fmt::format("Run {}", *run.number) : "The run";
  if (!names.empty()) text += " of " + join(names, ", ");
  if (run.superseded()) return text + " was superseded by a newer run";
  if (run.end.exit_code > 128)
    return text + fmt::format(" was stopped by signal {}", run.end.exit_code - 128);
  if (run.end.exit_code == 0) return text + " succeeded";
  const auto failed = std::ranges::count_if(run.steps, &StepRecord::fails_the_run);
  if (failed == 0) return text + " failed";
  return text + " failed in " + count_of(static_cast<std::uint64_t>(failed), "step");
}

std::string options_again(const Run& run, const std::vector<std::string>& names) {
  std::string text;
  for (const std::string& name : names) {
    for (const std::string& value : run.option_values(name))
      text += ' ' + name + (value.starts_with('-') ? '=' : ' ') + shell_quote(value);
  }
  return text;
}

std::string shell_command(const Run& run, const StepRecord& step) {
  // The cache remembers the rest of the command line.
  std::string command =
      "wheelworks shell " + shell_quote(step.info.name) + options_again(run, {"--cache-dir"});
  if (!run.option_values("--replay").empty())
    return command + options_again(run, {"--replay", "--state-dir"});
  const auto is_upgrade = [](const std::string& word) { return word.starts_with("--upgrade"); };
  if (std::ranges::none_of(run.arguments, is_upgrade)) return command;
  // The pins of an upgrade that failed are in no lock file.
  return command + " --replay " + (run.number ? std::to_string(*run.number) : shell_quote(run.report_dir)) +
         options_again(run, {"--state-dir"});
}

}  // namespace ww::report
