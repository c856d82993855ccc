#include "steps/image/oci/local_engine.h"

#include <fmt/core.h>

#include "core/base/error.h"
#include "core/base/text.h"
#include "exec/sandbox/launch.h"

namespace ww::image {
namespace {

CapturedProcess ask(const AssemblyContext& assembly, std::vector<std::string> argv) {
  return capture_process({.argv = std::move(argv), .cancel = &assembly.cancel});
}

std::string choose_builder(const AssemblyContext& assembly) {
  if (std::string chosen = assembly.executor().name(); chosen != "bwrap") return chosen;
  for (const char* engine : {"docker", "podman"}) {
    if (find_program(engine) && ask(assembly, {engine, "image", "ls", "--quiet"}).succeeded()) return engine;
  }
  throw sandbox::no_sandbox("a Dockerfile needs docker or podman, and neither answers",
                            "`wheelworks doctor` says why; `from` with `setup` needs neither");
}

}  // namespace

LocalImage find_local_image(const AssemblyContext& assembly, const std::string& engine,
                            const std::string& name) {
  const CapturedProcess found = ask(assembly, {engine, "image", "inspect", "--format", "{{.Id}}", name});
  if (found.succeeded()) return {.engine = engine, .id = std::string(trim(found.output))};
  const std::string said = to_lower(found.error_output);
  const bool absent = contains(said, "no such") || contains(said, "not known");
  throw sandbox::no_sandbox(
      fmt::format("{} did not give the image {}: {}", engine, name, trim(found.error_output)),
      absent ? fmt::format("`{} images` lists what it has", engine) : sandbox::cure_for(engine, said));
}

LocalImage build_dockerfile(const AssemblyContext& assembly, const fs::path& file,
                            const std::string& architecture) {
  const std::string engine = choose_builder(assembly);
  const TempFolder scratch = assembly.store.temp_folder();
  std::vector<std::string> argv{engine, "build", "--file", file, "--iidfile", scratch / "id"};
  if (!architecture.empty()) argv.push_back("--platform=linux/" + oci_architecture(architecture));
  argv.push_back(fs::absolute(file).parent_path());
  const ProcessResult build =
      run_process({.argv = std::move(argv), .output = assembly.log, .cancel = &assembly.cancel});
  assembly.cancel.check();
  if (!build.succeeded()) {
    throw Error(Fault::step, fmt::format("`{} build` of {} exited with status {}", engine,
                                         file.filename().native(), build.exit_code));
  }
  return {.engine = engine, .id = std::string(trim(read_file(scratch / "id")))};
}

store::Tree save_local_image(const AssemblyContext& assembly, const LocalImage& image,
                             const PlatformChoice& platform) {
  const TempFolder scratch = assembly.store.temp_folder();
  const CapturedProcess saved =
      ask(assembly, {image.engine, "save", "--output", scratch / "image.tar", image.id});
  if (!saved.succeeded()) {
    throw sandbox::no_sandbox(
        fmt::format("{} did not save the image: {}", image.engine, trim(saved.error_output)));
  }
  return read_image_archive(scratch / "image.tar", platform, assembly.store, assembly.cancel);
}

}  // namespace ww::image
