// `wheelworks compare`: what users would lose if some wheels took the place of others.
#include "formats/wheel/compare.h"
#include "app/cli/options.h"
#include "app/cli/request.h"
#include "app/run/aside.h"
#include "formats/wheel/compare_report.h"
#include "reporting/diagnose/printable.h"

namespace ww::cli {
namespace {

wheel::Comparison comparison_for(Arguments arguments) {
  const std::vector<std::string> places = std::exchange(arguments.operands, {});
  wheel::CompareOptions options{.new_wheels = wheel::wheels_at(places.front())};
  if (places.size() == 1) return run::compare_with_index(request_from(arguments), options.new_wheels);
  options.take_old_wheels_at(places.back());
  options.counts_projects = fs::is_directory(places.front());
  return wheel::compare(options);
}

int run_compare(const Arguments& arguments) {
  const wheel::Comparison comparison = comparison_for(arguments);
  print(arguments.has("--json") ? wheel::to_json(comparison)
                                : diagnose::printable(wheel::to_text(comparison)));
  return comparison.has_losses() ? 1 : 0;
}

const Registration compare_command(
    {.name = "compare",
     .summary = "List what users would lose against other wheels, or the last release",
     .example = "wheelhouse old-wheels",
     .operands = {.name = "FOLDER",
                  .help = "The new wheels, and then the old ones (default: the last release on the index)",
                  .least = 1,
                  .most = 2},
     .options = joined({{{.name = "--json", .help = "Print one JSON object"}, cache_dir_option},
                        engine_options(),
                        fetch_options()}),
     .run = run_compare});

}  // namespace
}  // namespace ww::cli
