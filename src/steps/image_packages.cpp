#include "steps/image_packages.h"

#include <fmt/core.h>

#include "base/text.h"
#include "image/assemble.h"
#include "image/micromamba.h"
#include "steps/answer.h"
#include "steps/download.h"

namespace ww::steps {
using recipe::PinnedFile;

std::shared_ptr<const engine::Operation> solve_packages(const Services& services, const image::Part& part) {
  const engine::Settings settings{{"packages", join(part.asked(), "\n")},
                                  {"role", std::to_string(static_cast<int>(part.role))}};
  return engine::make_operation(
      "solve-conda/1", settings,
      [&services, part](const engine::StepContext& context) {
        refuse_if_offline(services, "the lock does not pin " + join(part.specs, ", "));
        const image::Micromamba micromamba(services.fetcher, observe_download(context), context.cancel);
        return answer(context.store, {.files = micromamba.solve(part)});
      },
      engine::asks_world);
}

std::shared_ptr<const engine::Operation> download_packages(const Services& services, const image::Part& part,
                                                           const std::vector<PinnedFile>& files) {
  const auto ask_micromamba = [&services, part](const engine::StepContext& context,
                                                const std::vector<PinnedFile>& missing) {
    context.log(fmt::format("asking micromamba for {}\n", count_of(missing.size(), "package")));
    image::Micromamba(services.fetcher, observe_download(context), context.cancel).download(part, missing);
  };
  return fetch_pinned_operation(services, "download-conda/1", files, ask_micromamba);
}

image::Workshop workshop_for(const Services& services, const engine::StepContext& context) {
  return {.store = context.store,
          .cancel = context.cancel,
          .threads = context.jobs,
          .log = context.log,
          .executor = services.executor};
}

std::shared_ptr<const engine::Operation> image_operation(const Services& services, const std::string& kind,
                                                         engine::Settings settings, MakeTree make) {
  const auto run = [&services, make = std::move(make)](const engine::StepContext& context) {
    return engine::Result{.output = context.store.put_tree(make(workshop_for(services, context), context))};
  };
  return engine::make_operation(kind, services.with_sandbox(std::move(settings)), run,
                                {.engine_options = !services.engine_options.empty()});
}

}  // namespace ww::steps
