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

}  // namespace ww::image
