#include "steps/image/assembly_context.h"

#include <fmt/core.h>

#include "core/base/error.h"
#include "core/base/text.h"

namespace ww::image {

store::Tree AssemblyContext::run(sandbox::Command command) const {
  const TempFolder scratch = store.temp_folder();
  const fs::path out = make_folders(scratch / "out");
  if (command.root.empty()) command.root = store.checkout(command.root_digest);
  command.cwd = "/tmp";
  command.mounts.push_back({.source = out, .target = command.cwd, .writable = true});
  command.env.try_emplace("PATH", "/usr/bin:/sbin");
  std::string output;
  const ProcessResult result = executor().run(
      command, {.output = [&](std::string_view piece) { output += piece; }, .cancel = &cancel});
  cancel.check();
  if (result.succeeded()) return store.ingest_folder(out);
  throw Error(Fault::step,
              fmt::format("the image's {} exited with status {}:\n{}", command.argv.at(0), result.exit_code,
                          trim(output)),
              "check the packages that the image file names");
}

engine::OperationPtr image_operation(const planner::Services& services, const std::string& kind,
                                     engine::Settings settings, MakeTree make) {
  const auto run = [&services, make = std::move(make)](const engine::StepContext& context) {
    return context.result_of(make({context, services.executor}));
  };
  return engine::make_operation(kind, services.with_sandbox(std::move(settings)), run,
                                {.engine_options = !services.engine_options.empty()});
}

}  // namespace ww::image
