// `wheelworks plan`: the steps of a recipe, and which of them are cached.
#include <fmt/core.h>

#include "app/cli/options.h"
#include "app/cli/request.h"
#include "app/run/workload.h"
#include "core/base/text.h"
#include "reporting/report/json_text.h"
#include "reporting/report/release_table.h"

namespace ww::cli {
namespace {

struct Row {
  engine::StepInfo step;
  std::string state;
  std::vector<std::string> needs;
  std::optional<Digest> key;
};

std::string state_name(const engine::Step& step, const engine::Forecast& forecast) {
  using State = engine::Forecast::State;
  if (forecast.state == State::skipped) return "skipped";
  if (forecast.state == State::cached) return "cached";
  if (step.traits.reuse == engine::Reuse::never) return "always";
  return forecast.state == State::would_run ? "run" : "pending";
}

std::vector<Row> rows_of(const engine::Graph& graph, const std::vector<engine::Forecast>& forecasts) {
  std::vector<Row> rows;
  for (std::size_t index = 0; index < graph.size(); ++index) {
    const engine::Forecast& forecast = forecasts[index];
    Row& row = rows.emplace_back(Row{.step = graph[index].info, .state = state_name(graph[index], forecast)});
    for (const engine::StepId need : graph[index].needs())
      row.needs.push_back(graph[index_of(need)].info.name);
    if (forecast.manifest) row.key = forecast.manifest->key();
  }
  return rows;
}

std::string due_lines(const std::vector<planner::DueWheel>& wheels) {
  std::vector<report::ReleaseRow> rows;
  for (const planner::DueWheel& each : wheels) {
    if (each.delivery)
      rows.push_back({.recipe = each.recipe,
                      .python = each.python,
                      .platform = each.platform,
                      .package = each.package,
                      .version = each.version});
  }
  std::string text;
  for (const report::ReleaseLine& line : report::release_lines(rows))
    text += fmt::format("  {}: {}\n", line.platform, line.pythons);
  return text.empty() ? "" : "\nWheels that are due:\n" + text;
}

std::string as_text(const std::vector<Row>& rows, const std::vector<planner::DueWheel>& wheels,
                    bool complete) {
  std::size_t width = 0;
  for (const Row& row : rows) width = std::max(width, row.step.name.size());
  std::string text;
  std::map<std::string, int> counts;
  for (const Row& row : rows) {
    ++counts[row.state];
    std::vector<std::string> needs;
    for (const std::string& need : row.needs) needs.push_back(need.substr(need.find('/') + 1));
    const std::string line =
        fmt::format("{:<8} {:<{}}  {}{}", row.state, row.step.name, width,
                    row.step.not_hermetic.empty() ? "" : "[not hermetic: " + row.step.not_hermetic + "] ",
                    needs.empty() ? "" : "<- " + join(needs, ", "));
    text.append(trim(line)).push_back('\n');
  }
  text += due_lines(wheels);
  text += fmt::format("\n{}: {} cached, {} to run, {} pending on those, {} run every time, {} skipped\n",
                      count_of(rows.size(), "step"), counts["cached"], counts["run"], counts["pending"],
                      counts["always"], counts["skipped"]);
  if (!complete) text += "More steps follow once the requirements are known.\n";
  return text;
}

std::string as_json(const std::vector<Row>& rows, const std::vector<planner::DueWheel>& wheels,
                    bool complete) {
  using report::Json;
  Json steps = Json::array();
  for (const Row& row : rows) {
    steps.push_back({{"name", row.step.name},
                     {"recipe", row.step.recipe},
                     {"target", row.step.target},
                     {"title", row.step.title},
                     {"needs", row.needs},
                     {"state", row.state},
                     {"key", row.key ? Json(row.key->hex()) : Json()},
                     {"hermetic", row.step.not_hermetic.empty()},
                     {"not_hermetic", row.step.not_hermetic}});
  }
  Json due = Json::array();
  for (const planner::DueWheel& each : wheels) {
    if (!each.delivery) continue;
    due.push_back({{"recipe", each.recipe},
                   {"python", each.python.empty() ? Json() : Json(each.python)},
                   {"platform", each.platform}});
  }
  return report::json_text({{"version", 1}, {"complete", complete}, {"steps", steps}, {"wheels", due}}, 2);
}

std::string as_dot(const std::vector<Row>& rows) {
  const auto quoted = [](const std::string& name) {
    return '"' + replace_all(replace_all(name, "\\", "\\\\"), "\"", "\\\"") + '"';
  };
  std::string text = "digraph wheelworks {\n  rankdir=LR;\n  node [shape=box];\n";
  for (const Row& row : rows) {
    text +=
        fmt::format("  {} [style={}{}];\n", quoted(row.step.name), row.state == "cached" ? "filled" : "solid",
                    row.step.not_hermetic.empty() ? "" : ", color=red, xlabel=\"not hermetic\"");
    for (const std::string& need : row.needs)
      text += fmt::format("  {} -> {};\n", quoted(need), quoted(row.step.name));
  }
  return text + "}\n";
}

int show_plan(const Arguments& arguments) {
  run::Request request = request_from(arguments);
  request.is_build = true;
  run::Workload workload(request, run::load_recipes(request), Cancellation::never());
  const std::vector<engine::Forecast> forecasts = workload.forecast();
  for (const recipe::Recipe& recipe : workload.recipes()) {
    for (const std::string& warning : run::warnings_about(recipe))
      print_error(fmt::format("{}: warning: {}\n", recipe.name, warning));
  }
  const std::vector<Row> rows = rows_of(workload.plan().graph, forecasts);
  const bool complete = workload.plan().queries.empty();
  const std::string format = arguments.value("--format").value_or("text");
  if (format == "dot") {
    print(as_dot(rows));
  } else {
    const std::vector<planner::DueWheel>& wheels = workload.plan().due_wheels;
    print(format == "json" ? as_json(rows, wheels, complete) : as_text(rows, wheels, complete));
  }
  return 0;
}

const Option format_option{.name = "--format",
                           .value_name = "FORMAT",
                           .help = "How to show it (default: text)",
                           .choices = {"text", "json", "dot"}};

const Registration plan_command({.name = "plan",
                                 .summary = "Check a recipe, and show its steps and which are cached",
                                 .example = ". --all-platforms",
                                 .operands = recipe_operands,
                                 .options = joined({{format_option}, workload_options()}),
                                 .run = show_plan});

}  // namespace
}  // namespace ww::cli
