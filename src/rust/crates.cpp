#include "rust/crates.h"

#include <fmt/core.h>

#include <algorithm>

#include "archive/unpack.h"
#include "base/error.h"
#include "base/host.h"
#include "base/process.h"
#include "base/text.h"
#include "packaging/toml.h"
#include "query/pinned_files.h"
#include "query/trees.h"

namespace ww::rust {
namespace {

using lock::PinnedFile;

// A home with the user's settings, and without their downloads.
fs::path make_cargo_home(const fs::path& home) {
  const fs::path theirs =
      host_variable("CARGO_HOME").value_or(host_variable("HOME").value_or("") + "/.cargo");
  make_folders(home);
  for (const char* name : {"config", "config.toml", "credentials", "credentials.toml"}) {
    if (fs::exists(theirs / name)) fs::create_symlink(fs::absolute(theirs / name), home / name);
  }
  return home;
}

// cargo never sees the source itself, whose settings could name programs to run. It does get the source's
// lock, without which it would refuse a crate that has since been yanked.
void write_stand_in(const fs::path& folder, const CargoLock& lock) {
  std::string manifest =
      "[workspace]\n[package]\nname = 'wheelworks-stand-in'\nversion = '0.0.0'\nedition = '2018'\n"
      "[lib]\npath = 'lib.rs'\n[dependencies]\n";
  int number = 0;
  for (const PinnedFile& crate : lock.crates) {
    manifest += fmt::format("crate{} = {{package = '{}', version = '={}', default-features = false}}\n",
                            ++number, crate.name, crate.version.substr(0, crate.version.find('+')));
  }
  write_file(folder / "Cargo.toml", manifest);
  write_file(folder / "Cargo.lock", lock.text);
  write_file(folder / "lib.rs", "");
}

void run_cargo_fetch(const engine::StepContext& context, const fs::path& project, const fs::path& home) {
  Environment env = host_environment();
  env["CARGO_HOME"] = home;
  std::optional<fs::path> cargo = find_program("cargo");
  if (context.inputs.contains("tools")) {
    cargo = context.store.checkout(context.inputs.at("tools")) / "bin/cargo";
    env["RUSTC"] = cargo->parent_path() / "rustc";
    // Its own list of authorities is not where it was built to look.
    if (const auto bundle = host_certificates()) env.try_emplace("SSL_CERT_FILE", *bundle);
  }
  if (!cargo) {
    throw Error(Fault::surroundings, "the image's cargo cannot run on this host, which has none of its own",
                "install cargo, or give --mirrors with the crates");
  }
  const ProcessResult process = run_process({.argv = {*cargo, "fetch"},
                                             .env = env,
                                             .cwd = project,
                                             .output = context.log,
                                             .cancel = &context.cancel});
  context.cancel.check();
  if (!process.succeeded()) {
    throw Error(Fault::unreachable, "cargo could not download the crates of Cargo.lock",
                "check the network and cargo's registry settings, or give --mirrors");
  }
}

void download_with_cargo(const engine::StepContext& context, const std::vector<PinnedFile>& missing) {
  const TempFolder work = context.store.temp_folder();
  const fs::path home = make_cargo_home(work / "home");
  const fs::path project = make_folders(work / "project");
  for (const CargoLock& lock : read_cargo_locks(context.input("source"), context.store)) {
    if (std::ranges::find_first_of(lock.crates, missing) == lock.crates.end()) continue;
    write_stand_in(project, lock);
    run_cargo_fetch(context, project, home);
  }
  const fs::path downloads = make_folders(home / "registry/cache");
  const std::vector<std::string> registries = list_folder(downloads);
  for (const PinnedFile& crate : missing) {
    const auto holder = std::ranges::find_if(registries, [&](const std::string& registry) {
      const fs::path file = downloads / registry / crate.file;
      return fs::exists(file) && digest_of_file(file) == crate.sha256;
    });
    if (holder == registries.end()) {
      throw Error(Fault::unreachable,
                  fmt::format("cargo did not bring {} with the lock's digest", crate.file),
                  "give --mirrors with a copy of it, or pin afresh with `wheelworks lock --upgrade`");
    }
    context.store.adopt_file(downloads / *holder / crate.file, crate.sha256);
  }
}

engine::Result list_crates(const engine::StepContext& context) {
  std::map<std::string, PinnedFile> by_file;
  for (const CargoLock& lock : read_cargo_locks(context.input("source"), context.store)) {
    for (const PinnedFile& crate : lock.crates) by_file.try_emplace(crate.file, crate);
  }
  lock::Entry entry;
  for (const auto& [file, crate] : by_file) entry.files.push_back(crate);
  return query::answer(context.store, entry);
}

engine::Result vendor_crates(const query::Services& services, const engine::StepContext& context) {
  const store::Store& store = context.store;
  const auto text_file = [&](const std::string& text) {
    return store::TreeEntry::file(store.put_bytes(text));
  };
  const store::Tree crates = context.input("crates");
  store::Tree tree;
  for (const auto& [file, entry] : crates.entries()) {
    const std::string folder = "crates/" + fs::path(file).stem().native();
    const fs::path archive = store.verified_path(entry.blob.digest);
    tree.graft(folder, with_context("cannot unpack " + file, [&] {
                 const archive::Limits& limits = services.fetcher.settings().unpack_limits;
                 return archive::strip_top_folder(archive::unpack(archive, store, limits, context.cancel));
               }));
    tree.add(folder + "/.cargo-checksum.json",
             text_file(fmt::format(R"({{"files": {{}}, "package": "{}"}})", entry.blob.digest.hex())));
  }
  tree.add("config.toml", text_file(fmt::format("[source.crates-io]\nreplace-with = 'wheelworks'\n"
                                                "[source.wheelworks]\ndirectory = '{}/crates'\n",
                                                cargo_settings_folder)));
  return {.output = store.put_tree(tree)};
}

}  // namespace

std::shared_ptr<const engine::Operation> list_crates_operation() {
  return engine::make_operation("list crates", {}, list_crates);
}

std::shared_ptr<const engine::Operation> fetch_crates_operation(const query::Services& services,
                                                                std::vector<PinnedFile> crates) {
  return query::fetch_pinned_operation(services, "fetch crates", std::move(crates), download_with_cargo);
}

std::shared_ptr<const engine::Operation> vendor_crates_operation(const query::Services& services) {
  return engine::make_operation("vendor crates", {}, [&services](const engine::StepContext& context) {
    return vendor_crates(services, context);
  });
}

namespace {

// Names and versions become file names and lines of a manifest.
bool is_crate_word(std::string_view word) {
  constexpr std::string_view letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-.+";
  return !word.empty() && word.find_first_not_of(letters) == std::string_view::npos;
}

std::vector<lock::PinnedFile> crates_of(const packaging::Toml& lock) {
  std::vector<lock::PinnedFile> crates;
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
    crates.push_back({.name = name,
                      .version = version,
                      .file = fmt::format("{}-{}.crate", name, version),
                      .sha256 = *checksum});
  }
  return crates;
}

bool vendors_its_crates(const store::Tree& source, const store::Store& store) {
  for (const char* path : {".cargo/config.toml", ".cargo/config"}) {
    const store::TreeEntry* settings = source.find(path);
    if (settings != nullptr && settings->is_file() &&
        contains(store.read_blob(settings->blob.digest), "replace-with")) {
      return true;
    }
  }
  return false;
}

}  // namespace

std::vector<CargoLock> read_cargo_locks(const store::Tree& source, const store::Store& store) {
  std::vector<CargoLock> locks;
  if (vendors_its_crates(source, store)) return locks;
  for (const auto& [path, entry] : source.entries()) {
    if (!entry.is_file() || fs::path(path).filename() != "Cargo.lock") continue;
    CargoLock& lock = locks.emplace_back(CargoLock{.text = store.read_blob(entry.blob.digest)});
    try {
      lock.crates = crates_of(packaging::parse_toml(lock.text, path));
    } catch (const Error& error) {
      throw packaging::as_fault_of_step(error);
    }
  }
  return locks;
}

}  // namespace ww::rust
