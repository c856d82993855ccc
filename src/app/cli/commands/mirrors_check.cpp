// `mirrors check`: which places still hold each pinned file.
#include <fmt/core.h>

#include <algorithm>

#include "app/cli/options.h"
#include "app/cli/request.h"
#include "app/run/pinned_inputs.h"
#include "app/run/supervise.h"
#include "core/base/text.h"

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

Command describe_mirrors_check() {
  return {.name = "mirrors check",
          .summary = "Show which places still hold each pinned file",
          .operands = recipe_operands(),
          .options = session_options(),
          .run = check_mirrors};
}

const Registration mirrors_check_registration(describe_mirrors_check);

}  // namespace
}  // namespace ww::cli
