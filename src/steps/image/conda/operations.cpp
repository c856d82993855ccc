#include "steps/image/conda/operations.h"

#include <fmt/core.h>

#include "core/base/text.h"
#include "exec/downloads/observer.h"
#include "exec/planner/pinned_files.h"
#include "exec/planner/trees.h"
#include "steps/image/conda/micromamba.h"

namespace ww::image {
using lock::PinnedFile;

namespace {

using Solve = std::function<std::vector<PinnedFile>(const Micromamba&, const engine::StepContext&)>;

engine::OperationPtr solving(const planner::Services& services, const Part& part, engine::Settings settings,
                             Solve solve) {
  settings["packages"] = join(part.asked(), "\n");
  settings["role"] = std::to_string(static_cast<int>(part.role));
  return engine::make_operation(
      "solve-conda", std::move(settings),
      [&services, part, solve = std::move(solve)](const engine::StepContext& context) {
        planner::refuse_if_offline(services, "the lock does not pin " + join(part.specs, ", "));
        const Micromamba micromamba(services.fetcher, downloads::observe_download(context), context.cancel);
        return planner::answer(context.store, {.files = solve(micromamba, context)});
      },
      engine::asks_world);
}

}  // namespace

engine::OperationPtr solve_packages(const planner::Services& services, const Part& part) {
  return solving(services, part, {}, [part](const Micromamba& micromamba, const engine::StepContext&) {
    return micromamba.solve(part);
  });
}

engine::OperationPtr solve_libraries(const planner::Services& services, const Part& part,
                                     const ReadyBuilt& wanted) {
  engine::Settings settings{{"to fit", wanted.to_fit ? wanted.to_fit->tag() : ""}};
  for (const recipe::Library& library : wanted.libraries)
    settings["library " + library.name] =
        join(library.packages, "\n") + "\nwithout " + join(library.without, " ");
  for (const PinnedFile& file : wanted.earlier) settings["earlier"] += file.file + '\n';
  for (const auto& [package, other] : wanted.licence_packages) settings["licence of " + package] = other;
  return solving(services, part, std::move(settings),
                 [&services, part, wanted](const Micromamba& micromamba, const engine::StepContext& context) {
                   return solve_to_fit(micromamba, part, wanted, {context, services.executor});
                 });
}

engine::OperationPtr download_packages(const planner::Services& services, const Part& part,
                                       const std::vector<PinnedFile>& files) {
  const auto ask_micromamba = [&services, part](const engine::StepContext& context,
                                                const std::vector<PinnedFile>& missing) {
    context.log(fmt::format("asking micromamba for {}\n", count_of(missing.size(), "package")));
    Micromamba(services.fetcher, downloads::observe_download(context), context.cancel)
        .download(part, missing);
  };
  return planner::fetch_pinned_operation(services, "download-conda", files, ask_micromamba);
}

}  // namespace ww::image
