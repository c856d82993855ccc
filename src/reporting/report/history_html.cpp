// Writes history.html, which shows the runs as a grid of targets, with trends of time and size.
#include <fmt/core.h>

#include <algorithm>

#include "core/base/cancellation.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "reporting/diagnose/printable.h"
#include "reporting/report/formats.h"
#include "reporting/report/summary.h"

namespace ww::report {
namespace {

// All rows share these, so that a run is one column from top to bottom.
constexpr double name_width = 300;
constexpr double runs_width = 600;

// A value for each run that has one, by the run's place.
using Series = std::map<std::size_t, double>;

struct Cell {
  std::string state = "cached";
  std::string detail;
};

std::string run_title(const Run& run) {
  return join_names(
      {fmt::format("run {}, {}", run.number.value_or(0), format_utc(run.unix_millis / 1000, "%Y-%m-%d")),
       source_commit(run).substr(0, 12)},
      ", ");
}

std::map<std::string, Cell> cells_of(const Run& run) {
  const std::vector<std::string> by_gravity{"cached", "ok", "blocked", "ignored", "failed"};
  std::map<std::string, Cell> cells;
  for (const StepRecord& step : run.steps) {
    Cell own{.state = step.outcome.changed ? "ok" : "cached"};
    if (step.outcome.status == engine::Status::blocked || step.outcome.status == engine::Status::cancelled)
      own.state = "blocked";
    if (step.failed())
      own = {step.fails_the_run() ? "failed" : "ignored",
             step.info.name + ": " + step.cause_or_unknown().text.substr(0, 300)};
    Cell& cell = cells[host_of(step.info)];
    if (std::ranges::find(by_gravity, own.state) > std::ranges::find(by_gravity, cell.state)) cell = own;
  }
  return cells;
}

std::string row_name(const std::string& name, double y) {
  return fmt::format(R"(<text class="name" x="{}" y="{}">{}{}</text>)", name_width - 10, y,
                     element("title", "", name),
                     markup_text(diagnose::shorten(diagnose::printable(name), 44)));
}

std::string drawing(std::string_view title, std::size_t height, const std::string& shapes) {
  return fmt::format(
      "<section>{}<svg viewBox=\"0 0 1000 {}\" role=\"img\" aria-label=\"{}\">\n{}</svg></section>\n",
      element("h2", "", title), height, title, shapes);
}

std::string grid(const std::vector<Run>& runs) {
  constexpr double row_height = 20;
  const double step = runs_width / static_cast<double>(runs.size());
  std::map<std::string, std::map<std::size_t, Cell>> rows;
  std::string shapes;
  for (std::size_t place = 0; place < runs.size(); ++place) {
    for (auto& [target, cell] : cells_of(runs[place])) rows[target][place] = std::move(cell);
    if ((runs.size() - 1 - place) % ((runs.size() + 9) / 10) != 0) continue;
    shapes += fmt::format(R"(<text class="tick" x="{:.1f}" y="11">{}</text>)",
                          name_width + (step * (static_cast<double>(place) + 0.5)),
                          format_utc(runs[place].unix_millis / 1000, "%b %d"));
  }
  double y = 0;
  for (const auto& [target, cells] : rows) {
    y += row_height;
    shapes += '\n' + row_name(target, y + 13);
    for (const auto& [place, cell] : cells) {
      shapes += fmt::format(
          R"(<g class="{}">{}<rect x="{:.1f}" y="{}" width="{:.1f}" height="17" rx="2"/></g>)", cell.state,
          element("title", "", join_names({run_title(runs[place]), cell.state, cell.detail}, "\n")),
          name_width + (step * static_cast<double>(place)), y, step * 0.88);
    }
  }
  return drawing("Targets", static_cast<std::size_t>(y + row_height), shapes) +
         "<p class=\"legend\">Green: built. Pale green: cached. Red: failed. Amber: failed, and ignored. "
         "Grey: not reached. "
         "Point at a run for its commit and cause.</p>\n";
}

// Each line has its own scale, from zero to its highest value.
std::string trends(std::string_view title, const std::map<std::string, Series>& all, std::size_t runs,
                   std::string (*show)(double)) {
  constexpr double row_height = 36;
  const double step = runs_width / static_cast<double>(runs);
  std::string shapes;
  double y = 0;
  for (const auto& [name, series] : all) {
    y += row_height;
    const double highest =
        std::max(std::ranges::max_element(series, {}, &Series::value_type::second)->second, 1e-9);
    std::string points;
    std::string dots;
    for (const auto& [place, value] : series) {
      const double x = name_width + (step * (static_cast<double>(place) + 0.44));
      const double height = y - 2 - (value / highest * (row_height - 10));
      points += fmt::format("{:.1f},{:.1f} ", x, height);
      dots += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="2">{}</circle>)", x, height,
                          element("title", "", show(value)));
    }
    shapes +=
        row_name(name, y - 10) +
        fmt::format(
            R"(<line x1="{0}" x2="{1}" y1="{2}" y2="{2}"/><polyline points="{3}"/>{4}<text x="{5}" y="{6}">{7}</text>)"
            "\n",
            name_width, name_width + runs_width, y, points, dots, name_width + runs_width + 10, y - 10,
            show(series.rbegin()->second));
  }
  return all.empty() ? "" : drawing(title, static_cast<std::size_t>(y) + 4, shapes);
}

}  // namespace

std::string format_history_html(const std::vector<Run>& runs) {
  std::map<std::string, Series> times;
  std::map<std::string, Series> sizes;
  for (std::size_t place = 0; place < runs.size(); ++place) {
    times["(whole run)"][place] = runs[place].seconds;
    for (const StepRecord& step : runs[place].steps) {
      if (step.ran() && !step.info.target.empty()) times[host_of(step.info)][place] += step.outcome.seconds;
    }
    for (const engine::FileDelivered& file : runs[place].files) {
      if (file.path.ends_with(".whl"))
        sizes[file.step.substr(0, file.step.rfind('/'))][place] += static_cast<double>(file.size);
    }
  }
  const Run& last = runs.back();
  const std::string title = "History of " + join(last.recipe_names(), ", ");
  const auto failures = std::ranges::count(runs, "failure", &Run::result);
  const std::string head = fmt::format(
      "<header class=\"{}\">{}<p>{}, of which {} failed &middot; the last is {} &middot; wheelworks "
      "{}</p></header>\n",
      last.result(), element("h1", "", title), count_of(runs.size(), "run"), failures,
      markup_text(run_title(last)), markup_text(last.version));
  const auto as_time = [](double value) { return format_duration(Seconds(value)); };
  const auto as_size = [](double value) { return format_size(static_cast<std::uint64_t>(value)); };
  return html_page(title, head,
                   grid(runs) + trends("Time", times, runs.size(), as_time) +
                       trends("Wheel sizes", sizes, runs.size(), as_size));
}

}  // namespace ww::report
