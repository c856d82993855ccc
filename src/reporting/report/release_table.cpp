#include "reporting/report/release_table.h"

#include <algorithm>

#include "core/base/text.h"

namespace ww::report {
namespace {

// By ReleaseRow::Tests.
constexpr std::array test_phrases{"tests passed",  "tests passed, emulated", "tests absent, only installed",
                                  "tests skipped", "tests failed",           "tests not run"};

// By platform, and then as in cp39, cp310, cp314, cp314t, pp311.
auto order_of(const ReleaseRow& row) {
  const std::string& python = row.python;
  return std::tuple(row.recipe, row.package, row.version, row.platform, python.substr(0, 2),
                    python.size() - (python.ends_with('t') ? 1 : 0), python);
}

}  // namespace

std::vector<ReleaseLine> release_lines(std::vector<ReleaseRow> rows) {
  std::ranges::stable_sort(rows, {}, order_of);
  const bool has_several_recipes = !rows.empty() && rows.front().recipe != rows.back().recipe;
  const bool has_several_platforms =
      std::ranges::any_of(rows, [&](const ReleaseRow& row) { return row.platform != rows.front().platform; });
  std::vector<ReleaseLine> lines;
  std::size_t first_of_platform = 0;
  for (const ReleaseRow& row : rows) {
    const ReleaseLine own{
        .platform = join_names({has_several_recipes ? row.recipe : "", row.package, row.version,
                                row.package.empty() || has_several_platforms ? row.platform : ""},
                               " "),
        .is_delivered = !row.wheel.empty(),
        .tests = test_phrases.at(static_cast<std::size_t>(row.tests)),
        .origin = row.origin};
    if (!lines.empty() && lines.back().platform != own.platform) first_of_platform = lines.size();
    auto line = std::find_if(
        lines.begin() + static_cast<std::ptrdiff_t>(first_of_platform), lines.end(),
        [&](const ReleaseLine& each) { return each.state() == own.state() && each.tests == own.tests; });
    if (line == lines.end()) line = lines.insert(line, own);
    line->pythons = join_names({line->pythons, row.python.empty() ? "every Python" : row.python}, " ");
  }
  return lines;
}

}  // namespace ww::report
