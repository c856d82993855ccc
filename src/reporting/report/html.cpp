// Writes index.html. Whatever comes from a log or a recipe passes through markup_text().
#include <fmt/core.h>

#include <algorithm>

#include "core/base/cancellation.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "formats/wheel/compare_report.h"
#include "reporting/diagnose/printable.h"
#include "reporting/report/folder.h"
#include "reporting/report/formats.h"
#include "reporting/report/release_table.h"
#include "reporting/report/summary.h"

namespace ww::report {
namespace {

std::string link(std::string_view relative_path, std::string_view text) {
  return fmt::format(R"(<a href="{}">{}</a>)", escape_url(relative_path, "/"), markup_text(text));
}

std::string log_link(const Run& run, const StepRecord& step) {
  const std::string& log = step.outcome.log;
  if (!log.starts_with(run.report_dir + "/")) return {};
  return link(log.substr(run.report_dir.size() + 1), "log");
}

std::string duration(double seconds) {
  return format_duration(Seconds(seconds));
}

std::string_view state_of(const StepRecord& step) {
  return step.passed() && !step.outcome.changed ? "cached" : status_name(step.outcome.status);
}

// Empty if there are no rows. Each row is the markup of its cells.
std::string table(std::initializer_list<std::string_view> headings, const std::vector<std::string>& rows) {
  if (rows.empty()) return {};
  std::string text = "<table><tr>";
  for (const std::string_view heading : headings) text += element("th", "", heading);
  return text + "</tr>\n<tr>" + join(rows, "</tr>\n<tr>") + "</tr>\n</table>\n";
}

std::string cell(std::string_view text, std::string_view css_class = {}) {
  return element("td", css_class, text);
}

std::string html_section(std::string_view title, const std::string& content) {
  return content.empty() ? "" : "<section>" + element("h2", "", title) + "\n" + content + "</section>\n";
}

std::string header(const Run& run) {
  std::string links = link("report.json", "report.json") + " " + link("junit.xml", "junit.xml") + " " +
                      link("trace.json", "trace.json");
  for (const RecipeRecord& recipe : run.recipes) {
    const std::string lock = saved_lock_name(recipe.info.name);
    if (!recipe.lock_text.empty()) links += " " + link(lock, lock);
  }
  return fmt::format(
      "<header class=\"{}\">{}<p>{} &middot; {} &middot; {} &middot; wheelworks "
      "{}</p><nav>{}</nav></header>\n",
      run.result(), element("h1", "", headline(run)),
      format_utc(run.unix_millis / 1000, "%Y-%m-%d %H:%M:%S UTC"), duration(run.seconds),
      count_of(run.steps.size(), "step"), markup_text(run.version), links);
}

std::string problem_card(const Run& run, const Problem& problem) {
  const StepRecord& first = problem.first();
  const diagnose::Cause& cause = problem.cause();
  std::string text = fmt::format("<article class=\"{}\"><h3>{} {}</h3>\n<p class=\"cause\">{} {}</p>\n",
                                 to_lower(problem.label()), element("span", "label", problem.label()),
                                 markup_text(list_names(problem.steps, 12)),
                                 element("span", "kind", cause.kind), markup_text(cause.text));
  if (first.is_quarantined()) text += element("p", "trend", "quarantined: " + first.info.quarantine);
  const std::vector<std::string> trend = problem.trend_lines();
  if (!trend.empty()) text += element("p", "trend", join(trend, "\n"));
  std::string evidence;
  for (const auto& [line, is_cause] : diagnose::evidence_of(cause))
    evidence += (is_cause ? element("mark", "", line) : markup_text(line)) + "\n";
  if (!evidence.empty()) text += "<pre>" + evidence + "</pre>";
  if (!cause.hint.empty()) text += element("p", "", "hint: " + cause.hint);
  const std::string shell = first.info.has_shell ? element("code", "", shell_command(run, first)) : "";
  return text + "<p>" + log_link(run, first) + " " + shell + "</p></article>\n";
}

std::string causes(const Run& run) {
  std::string text;
  if (run.end.failure) {
    text = "<article class=\"failed\">" +
           element("pre", "", run.end.failure->message + "\n" + run.end.failure->hint) + "</article>\n";
  }
  for (const Problem& problem : problems(run)) text += problem_card(run, problem);
  return text;
}

std::string recap(const Run& run) {
  std::vector<std::string> rows;
  for (const auto& [host, tally] : tally_by_host(run)) {
    std::string& row = rows.emplace_back(cell(host));
    for (const auto& [column, count] : tally.columns())
      row += cell(std::to_string(count), count == 0 ? "zero" : column);
  }
  return table({"", "ok", "changed", "unreachable", "failed", "skipped", "rescued", "ignored"}, rows);
}

// The longest steps that ran, in the order of their starts.
Steps timeline_steps(const Run& run) {
  constexpr std::size_t most = 150;
  Steps steps =
      longest_first(run.steps_where([](const StepRecord& step) { return step.started && step.ran(); }));
  steps.resize(std::min(steps.size(), most));
  return in_order_of_starting(steps);
}

std::string timeline(const Run& run) {
  constexpr double left = 290;
  constexpr double width = 650;
  constexpr std::size_t row_height = 20;
  const Steps steps = timeline_steps(run);
  if (steps.empty()) return {};
  const Steps path = critical_path(run);
  const double scale = width / std::max(run.seconds, 1e-3);
  const std::size_t height = (steps.size() + 1) * row_height;
  std::string text =
      fmt::format(R"(<svg viewBox="0 0 1000 {}" role="img" aria-label="Timeline">)", height + 4);
  for (int tick = 0; tick <= 5; ++tick) {
    text += fmt::format(
        R"(<line x1="{0}" x2="{0}" y1="16" y2="{1}"/><text class="tick" x="{0}" y="11">{2}</text>)",
        left + (width * tick / 5), height + 4, duration(run.seconds * tick / 5));
  }
  std::size_t y = 0;
  for (const StepRecord* step : steps) {
    y += row_height;
    const double start = step->started.value_or(0);
    const double length = std::max(1.5, (step->finished.value_or(run.seconds) - start) * scale);
    const bool critical = std::find(path.begin(), path.end(), step) != path.end();
    const std::string& name = step->info.name;
    const std::string label = run.recipes.size() == 1 ? name.substr(name.find('/') + 1) : name;
    text += fmt::format(
        "\n"
        R"(<g class="{}{}">{}<text class="name" x="{}" y="{}">{}</text>)"
        R"(<rect x="{:.1f}" y="{}" width="{:.1f}" height="14" rx="2"/><text x="{:.1f}" y="{}">{}</text></g>)",
        state_of(*step), critical ? " critical" : "", element("title", "", step->info.name), left - 10,
        y + 13, markup_text(diagnose::shorten(diagnose::printable(label), 36)), left + (start * scale), y + 2,
        length, left + (start * scale) + length + 5, y + 13, duration(step->outcome.seconds));
  }
  return text +
         "</svg>\n<p class=\"legend\">Bold steps are on the critical path. Cache hits are left out.</p>\n";
}

std::string files(const Run& run) {
  std::vector<std::string> rows;
  for (const engine::FileDelivered& file : run.files) {
    const std::string name = fs::path(file.path).filename();
    rows.push_back(cell(name) + cell(format_size(file.size), "size") + cell(file.digest.hex(), "digest"));
  }
  return table({"file", "size", "SHA-256"}, rows);
}

std::string release(const Run& run) {
  std::vector<std::string> rows;
  for (const ReleaseLine& line : release_lines(run.release)) {
    rows.push_back(cell(line.platform) + cell(line.pythons) +
                   cell(line.state(), line.is_delivered ? "ok" : "failed") + cell(line.tests));
  }
  const bool is_collection = !run.release.empty() && !run.release.front().package.empty();
  return table({is_collection ? "package" : "platform", "Pythons", "wheel", "tests"}, rows);
}

std::string mirrors(const Run& run) {
  std::vector<std::string> rows;
  for (const engine::LocationFailed& failed : run.failed_locations)
    rows.push_back(cell(failed.location) + cell(failed.reason) + cell(failed.step));
  return table({"location", "reason", "step"}, rows);
}

std::string bullets(const std::vector<std::string>& lines) {
  std::string items;
  for (const std::string& line : lines) items += element("li", "", line) + "\n";
  return items.empty() ? "" : "<ul>" + items + "</ul>\n";
}

std::string comparison(const Run& run) {
  if (!run.differences) return {};
  std::vector<std::string> rows;
  for (const bool is_loss : {true, false}) {
    std::vector<wheel::Difference> some = *run.differences;
    std::erase_if(some, [&](const wheel::Difference& each) { return each.is_loss() != is_loss; });
    for (const std::string& line : wheel::lines_of(some))
      rows.push_back(cell(is_loss ? "lost" : "changed", is_loss ? "failed" : "changed") + cell(line));
  }
  return rows.empty() ? element("p", "", "Nothing is lost or changed.") : table({"", "what"}, rows);
}

std::string all_steps(const Run& run) {
  std::vector<std::string> rows;
  for (const StepRecord& step : run.steps) {
    const engine::Outcome& outcome = step.outcome;
    const bool measured = outcome.peak_memory > 0;
    rows.push_back(cell(step.info.name) + cell(state_of(step), state_of(step)) +
                   cell(step.ran() ? duration(outcome.seconds) : "") +
                   cell(measured ? duration(outcome.cpu_seconds) : "") +
                   cell(measured ? format_size(outcome.peak_memory) : "") + cell(step.info.not_hermetic) +
                   "<td>" + log_link(run, step) + "</td>");
  }
  if (rows.empty()) return {};
  return "<details><summary>All steps</summary>\n" +
         table({"step", "status", "time", "CPU", "peak memory", "not hermetic", ""}, rows) + "</details>\n";
}

}  // namespace

std::string element(std::string_view tag, std::string_view css_class, std::string_view text) {
  if (css_class.empty()) return fmt::format("<{0}>{1}</{0}>", tag, markup_text(text));
  return fmt::format(R"(<{0} class="{1}">{2}</{0}>)", tag, css_class, markup_text(text));
}

std::string html_page(std::string_view title, const std::string& head, const std::string& content) {
  return "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">"
         "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">" +
         element("title", "", title) + "<link rel=\"stylesheet\" href=\"report.css\"></head>\n<body>\n" +
         head + "<main>\n" + content + "</main></body></html>\n";
}

std::string format_html(const Run& run) {
  return html_page(headline(run), header(run),
                   html_section("Causes", causes(run)) + html_section("Notes", bullets(note_lines(run))) +
                       html_section("Release", release(run)) +
                       html_section("Against the earlier release", comparison(run)) +
                       html_section("Recap", recap(run)) + html_section("Timeline", timeline(run)) +
                       html_section("Wheels and exports", files(run)) +
                       html_section("Mirrors that failed", mirrors(run)) +
                       html_section("Cluster", bullets(cluster_lines(run))) + all_steps(run));
}

}  // namespace ww::report
