#include "steps/rust/cargo.h"

#include <fmt/core.h>

#include "core/base/error.h"
#include "core/base/host.h"
#include "core/base/process.h"
#include "core/base/text.h"
#include "formats/packaging/toml.h"
#include "steps/image/conda/install.h"

namespace ww::rust {
namespace {

// Names and versions become file names and lines of a manifest.
bool is_crate_word(std::string_view word) {
  constexpr std::string_view letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-.+";
  return !word.empty() && word.find_first_not_of(letters) == std::string_view::npos;
}

}  // namespace

CargoLock parse_cargo_lock(const std::string& text, const std::string& name_of_file) {
  const packaging::Toml lock = packaging::parse_toml(text, name_of_file);
  CargoLock parsed{.text = text};
  for (const packaging::Toml& package : lock["package"].children) {
    const auto field = [&](std::string_view key) { return package[key].text; };
    const std::string source = field("source");
    if (!source.starts_with("registry+") || !contains(source, "/rust-lang/")) continue;
    const std::string name = field("name");
    const std::string version = field("version");
    // The first format of the file keeps checksums in a table of their own.
    const std::string old_key = fmt::format("checksum {} {} ({})", name, version, source);
    const std::optional<Digest> checksum = Digest::parse(lock["metadata"][old_key].text + field("checksum"));
    if (!is_crate_word(name) || !is_crate_word(version) || !checksum)
      packaging::refuse(package.where, "this package lacks a valid name, version or checksum",
                        "write the file again with `cargo generate-lockfile`");
    parsed.registry = source;
    parsed.crates.push_back({.name = name,
                             .version = version,
                             .file = fmt::format("{}-{}.crate", name, version),
                             .sha256 = *checksum});
  }
  return parsed;
}

bool vendors_its_crates(const store::Tree& source, const store::Store& store) {
  return contains(store.text_of(source.find_file(".cargo/config.toml")), "replace-with") ||
         contains(store.text_of(source.find_file(".cargo/config")), "replace-with");
}

std::vector<CargoLock> read_cargo_locks(const store::Tree& source, const store::Store& store) {
  std::vector<CargoLock> locks;
  if (vendors_its_crates(source, store)) return locks;
  for (const auto& [path, entry] : source.entries()) {
    if (!entry.is_file() || fs::path(path).filename() != "Cargo.lock") continue;
    try {
      locks.push_back(parse_cargo_lock(store.read_blob(entry.blob.digest), path));
    } catch (const Error& error) {
      throw packaging::as_fault_of_step(error);
    }
  }
  return locks;
}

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
    throw Error(Fault::surroundings,
                "this host has no cargo, and this run cannot use the image's outside a sandbox",
                "install cargo, or give --mirrors with the crates");
  }
  const ProcessResult process = run_process(
      {.argv = {*cargo, verb}, .env = env, .cwd = project, .output = context.log, .cancel = &context.cancel});
  context.cancel.check();
  return process.succeeded();
}

}  // namespace ww::rust
