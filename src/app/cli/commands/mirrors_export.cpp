// `mirrors export`: downloads every pinned file, and copies it into a folder that serves as a mirror.
#include <fmt/core.h>

#include "app/cli/options.h"
#include "app/cli/request.h"
#include "app/run/pinned_inputs.h"
#include "app/run/supervise.h"
#include "core/base/text.h"
#include "core/base/units.h"

namespace ww::cli {
namespace {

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

Command describe_mirrors_export() {
  return {.name = "mirrors export",
          .summary = "Copy every pinned file into a folder that serves as a mirror",
          .operands = {.name = "DIR",
                       .help = "The folder, then any recipes (default: ./wheelworks.yaml)",
                       .least = 1,
                       .most = -1},
          .options = session_options(),
          .run = export_mirror};
}

const Registration mirrors_export_registration(describe_mirrors_export);

}  // namespace
}  // namespace ww::cli
