#include "steps/rust/host_cargo.h"

#include "core/base/error.h"
#include "core/base/host.h"
#include "core/base/process.h"
#include "steps/image/conda/tool_wrappers.h"

namespace ww::rust {

fs::path make_cargo_home(const fs::path& home) {
  const fs::path theirs =
      host_variable("CARGO_HOME").value_or(host_variable("HOME").value_or("") + "/.cargo");
  make_folders(home);
  for (const char* name : {"config", "config.toml", "credentials", "credentials.toml"}) {
    if (fs::exists(theirs / name)) fs::create_symlink(fs::absolute(theirs / name), home / name);
  }
  return home;
}

bool run_cargo(const engine::StepContext& context, const std::string& verb, const fs::path& project,
               const fs::path& home) {
  Environment env = host_environment();
  env["CARGO_HOME"] = home;
  std::optional<fs::path> cargo = find_program("cargo");
  if (context.inputs.contains("tools")) {
    // The one in bin/ is a script for the sandbox.
    cargo = context.store.checkout(context.inputs.at("tools")) / image::wrapped_programs / "cargo";
    env["RUSTC"] = cargo->parent_path() / "rustc";
    // conda-forge's cargo looks for certificates in a folder that is not there, so it gets the host's.
    if (const auto bundle = host_certificates()) env.try_emplace("SSL_CERT_FILE", *bundle);
  }
  if (!cargo) {
    throw Error(Fault::surroundings, "the image's cargo cannot run on this host, which has none of its own",
                "install cargo, or give --mirrors with the crates");
  }
  const ProcessResult process = run_process(
      {.argv = {*cargo, verb}, .env = env, .cwd = project, .output = context.log, .cancel = &context.cancel});
  context.cancel.check();
  return process.succeeded();
}

}  // namespace ww::rust
