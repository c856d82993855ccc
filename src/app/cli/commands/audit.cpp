// wheelworks audit: which platform tag a wheel meets as it is, and what holds it back.
#include "formats/wheel/audit.h"

#include "app/cli/options.h"
#include "app/cli/wheel_guards.h"
#include "core/base/file.h"
#include "formats/wheel/report.h"

namespace ww::cli {
namespace {

int run_audit(const Arguments& arguments) {
  const wheel::AuditOptions options{.exclude = arguments.values("--exclude"),
                                    .allow = allowed_in_wheels(arguments),
                                    .threads = wheel_threads(arguments)};
  const bool as_json = arguments.has("--json");
  return for_each_wheel(arguments, [&](const std::string& path) {
    try {
      const wheel::AuditReport report = wheel::audit(path, options);
      print(as_json ? wheel::to_json(report) : wheel::to_text(report));
      return report.ok() ? 0 : 1;
    } catch (const Error& error) {
      if (as_json) print(wheel::failed_audit_to_json(fs::path(path).filename(), error));
      throw;
    }
  });
}

Command describe_audit() {
  return {.name = "audit",
          .summary = "Say which platform tag a wheel meets, and what holds it back",
          .operands = {.name = "WHEEL", .help = "Wheels from any source", .least = 1, .most = -1},
          .options = {{.name = "--json", .help = "Print one JSON object for each wheel"},
                      exclude_option(),
                      allow_in_wheels_option(),
                      isa_option(),
                      wheel_threads_option()},
          .run = run_audit};
}

const Registration audit_registration(describe_audit);

}  // namespace
}  // namespace ww::cli
