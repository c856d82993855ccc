// `wheelworks policies`: the levels that audit and repair know.
#include <fmt/core.h>

#include "app/cli/command.h"
#include "formats/wheel/report.h"

namespace ww::cli {
namespace {

int run_policies(const Arguments& arguments) {
  std::map<std::pair<packaging::Libc, unsigned>, std::string> lines;
  for (const packaging::Libc libc : {packaging::Libc::glibc, packaging::Libc::musl}) {
    for (const elf::Architecture& architecture : elf::architectures()) {
      const wheel::Policy policy = wheel::Policy::of(libc, architecture.name);
      for (std::size_t i = 0; i < policy.levels.size(); ++i) {
        if (arguments.has("--json")) print(wheel::to_json(policy, i));
        const wheel::Level& level = policy.levels[i];
        std::string& line = lines[{libc, level.minor}];
        if (line.empty()) line = fmt::format("{:<15} {:<14}", level.name, level.alias);
        line += fmt::format(" {}", architecture.name);
      }
    }
  }
  if (arguments.has("--json")) return 0;
  for (const auto& [level, line] : lines) print(line + '\n');
  return 0;
}

const Registration policies_command(
    {.name = "policies",
     .summary = "List the manylinux and musllinux levels",
     .options = {{.name = "--json", .help = "Print all that each level allows, one JSON object a line"}},
     .run = run_policies});

}  // namespace
}  // namespace ww::cli
