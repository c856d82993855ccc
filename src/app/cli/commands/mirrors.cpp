// `wheelworks mirrors check` says which places still hold each pinned file, and `mirrors export` copies those
// files into a folder that serves as a mirror.
#include <fmt/core.h>

#include "app/cli/options.h"
#include "app/cli/request.h"
#include "app/run/pinned_inputs.h"
#include "app/run/supervise.h"
#include "core/base/text.h"
#include "core/base/units.h"

namespace ww::cli {
namespace {

using run::Availability;

std::string render(const Availability& finding) {
  std::string text = finding.input.wanted.file + '\n';
  for (const fetch::Holding& holding : finding.holdings) {
    text += holding.has_it ? fmt::format("  ok       {}\n", holding.place)
                           : fmt::format("  missing  {}: {}\n", holding.place, holding.reason);
  }
  if (finding.holders() == 0) text += "  error: no place holds it\n";
  if (finding.holders() == 1) {
    text += finding.input.is_package() ? "  warning: no mirror holds it, only its index\n"
                                       : "  warning: only one place holds it\n";
  }
  return text;
}

int show(const std::vector<Availability>& findings, bool quiet) {
  std::string text = "\n";
  std::uint64_t lost = 0;
  std::uint64_t at_risk = 0;
  std::uint64_t unmirrored_packages = 0;
  for (const Availability& finding : findings) {
    if (finding.holders() == 0) ++lost;
    if (finding.holders() == 1) ++at_risk;
    if (finding.input.is_package() && finding.holdings.empty()) {
      ++unmirrored_packages;
    } else {
      text += render(finding);
    }
  }
  if (unmirrored_packages > 0) {
    text += fmt::format("warning: no mirror is set up for {}\n", count_of(unmirrored_packages, "package"));
  }
  text += fmt::format("\n{}: {} in no place, {} in only one\n", count_of(findings.size(), "pinned file"),
                      lost, at_risk);
  if (lost + at_risk > 0)
    text += "`wheelworks mirrors export DIR` keeps a copy of all that can still be had\n";
  if (!quiet || lost > 0) print(text);
  return lost > 0 ? exit_code_for(Fault::unreachable) : 0;
}

int check_mirrors(const Arguments& arguments) {
  std::vector<Availability> findings;
  return run::supervise(
      request_from(arguments),
      [&](run::Session& session) {
        session.resolve();
        findings = run::check_availability(session);
      },
      [&](run::Session& /*session*/, int exit_code) {
        const int verdict = findings.empty() ? 0 : show(findings, arguments.has("--quiet"));
        return exit_code != 0 ? exit_code : verdict;
      });
}

const Registration mirrors_check_command({.name = "mirrors check",
                                          .summary = "Show which places still hold each pinned file",
                                          .operands = recipe_operands,
                                          .options = session_options(),
                                          .run = check_mirrors});

int export_mirror(const Arguments& arguments) {
  const fs::path folder = arguments.operands.front();
  if (folder.extension() == ".yaml" || (fs::exists(folder) && !fs::is_directory(folder))) {
    throw Error(Fault::input, fmt::format("{} is not a folder", folder.native()),
                "name the folder first: wheelworks mirrors export DIR [RECIPE]...");
  }
  Arguments for_recipes = arguments;
  for_recipes.operands.erase(for_recipes.operands.begin());
  run::ExportTally tally;
  const auto summarize = [&](run::Session& /*session*/, int exit_code) {
    if (exit_code == 0 && tally.missing.empty()) {
      if (arguments.has("--quiet")) return 0;
      print(fmt::format("\n{} holds {} ({}); {} new. Use it with --mirrors {}\n", folder.native(),
                        count_of(tally.files, "pinned file"), format_size(tally.bytes), tally.written,
                        shell_quote(folder.native())));
      return 0;
    }
    print(fmt::format("\n{} is incomplete{}{}\n", folder.native(), tally.missing.empty() ? "" : ": it lacks ",
                      join(tally.missing, ", ")));
    return exit_code != 0 ? exit_code : exit_code_for(Fault::unreachable);
  };
  return run::supervise(
      request_from(for_recipes), [&](run::Session& session) { run::export_mirror(session, folder, tally); },
      summarize);
}

const Registration mirrors_export_command(
    {.name = "mirrors export",
     .summary = "Copy every pinned file into a folder that serves as a mirror",
     .example = "/srv/mirror",
     .operands = {.name = "DIR",
                  .help = "The folder, then any recipes (default: ./wheelworks.yaml)",
                  .least = 1,
                  .most = -1},
     .options = session_options(),
     .run = export_mirror});

}  // namespace
}  // namespace ww::cli
