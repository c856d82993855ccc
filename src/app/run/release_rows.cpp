#include "app/run/release_rows.h"

#include "exec/planner/trees.h"
#include "formats/packaging/requirement.h"

namespace ww::run {
namespace {

using Tests = report::ReleaseRow::Tests;

Tests tests_of(const planner::DueWheel& due, const report::StepRecord* test, bool is_delivered) {
  if (!due.test) return is_delivered ? Tests::skipped : Tests::not_run;
  if (test == nullptr || !(test->passed() || test->failed())) return Tests::not_run;
  if (test->failed()) return Tests::failed;
  if (!due.has_own_tests) return Tests::absent;
  return test->info.emulated.empty() ? Tests::passed : Tests::emulated;
}

// An abi3 wheel is in the output of each Python's delivery, though only one of them writes it.
std::vector<std::string> delivered_wheels(const report::StepRecord* delivery, const store::Store& store) {
  if (delivery == nullptr || !delivery->passed() || !delivery->outcome.output ||
      delivery->info.host_use != engine::HostUse::writes || !store.has_tree(*delivery->outcome.output))
    return {};
  return transformed(planner::wheels_in(store.read_tree(*delivery->outcome.output)),
                     [](const auto& each) { return each.first; });
}

}  // namespace

void list_release(report::Run& run, const planner::Plan& plan, const store::Store& store) {
  std::unordered_map<std::string_view, const report::StepRecord*> records;
  for (const report::StepRecord& step : run.steps) records[step.info.name] = &step;
  const auto record_of = [&](std::optional<StepId> step) {
    return step ? value_or(records, plan.graph[index_of(*step)].info.name) : nullptr;
  };
  const bool is_partial = !run.option_values("--shard").empty() || !run.option_values("--only").empty();
  std::map<const report::StepRecord*, std::map<std::string, std::string>> delivered;  // by step and project
  for (const planner::DueWheel& due : plan.due_wheels) {
    const report::StepRecord* delivery = record_of(due.delivery);
    if (is_partial && due.delivery && delivery == nullptr) continue;
    // One step delivers all the published wheels of a collection.
    const auto [wheels, is_new] = delivered.try_emplace(delivery);
    for (const std::string& name : is_new ? delivered_wheels(delivery, store) : std::vector<std::string>{})
      wheels->second[packaging::normalize_project_name(name.substr(0, name.find('-')))] = name;
    const std::string wheel =
        value_or(wheels->second, due.package, wheels->second.empty() ? "" : wheels->second.begin()->second);
    run.release.push_back({.recipe = due.recipe,
                           .python = due.python,
                           .platform = due.platform,
                           .wheel = wheel,
                           .tests = tests_of(due, record_of(due.test), !wheel.empty()),
                           .package = due.package,
                           .version = due.version,
                           .origin = due.package.empty() ? ""
                                     : due.is_ready_made ? "published"
                                                         : "built"});
  }
}

}  // namespace ww::run
