// Writes trace.json, which has a slice for each step that was started, in as few lanes as keep them from
// overlapping.
#include <algorithm>
#include <cmath>

#include "reporting/report/formats.h"
#include "reporting/report/json_text.h"
#include "reporting/report/summary.h"

namespace ww::report {

std::string format_trace(const Run& run) {
  const Steps steps = run.steps_where([](const StepRecord& step) { return step.started.has_value(); });
  Json events =
      Json::array({{{"ph", "M"}, {"pid", 1}, {"name", "process_name"}, {"args", {{"name", "wheelworks"}}}}});
  std::vector<long long> lane_ends;
  for (const StepRecord* step : in_order_of_starting(steps)) {
    const long long start = std::llround(step->started.value_or(0) * 1e6);
    const long long end = std::max(start, std::llround(step->finished.value_or(run.seconds) * 1e6));
    auto lane = std::ranges::find_if(lane_ends, [&](long long it) { return it <= start; });
    if (lane == lane_ends.end()) lane = lane_ends.insert(lane, 0);
    *lane = end;
    events.push_back({{"ph", "X"},
                      {"pid", 1},
                      {"tid", lane - lane_ends.begin() + 1},
                      {"ts", start},
                      {"dur", end - start},
                      {"name", step->info.name},
                      {"cat", step->info.recipe},
                      {"args",
                       {{"status", status_name(step->outcome.status)},
                        {"cpu_seconds", step->outcome.cpu_seconds},
                        {"peak_memory", step->outcome.peak_memory}}}});
  }
  return json_text({{"displayTimeUnit", "ms"}, {"traceEvents", events}});
}

}  // namespace ww::report
