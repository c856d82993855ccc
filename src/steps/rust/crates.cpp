#include "steps/rust/crates.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/error.h"
#include "exec/planner/pinned_files.h"
#include "exec/planner/trees.h"
#include "formats/archive/reader.h"
#include "steps/rust/cargo_lock.h"
#include "steps/rust/host_cargo.h"
#include "steps/rust/unlocked.h"

namespace ww::rust {
namespace {

using lock::PinnedFile;

// An empty project in which cargo downloads. cargo never sees the source, whose settings could name programs.
class ScratchProject {
 public:
  ScratchProject(const engine::StepContext& context, const TempFolder& work)
      : context_(context), home_(make_cargo_home(work / "home")), project_(make_folders(work / "project")) {}

  const fs::path& home() const { return home_; }

  // Without the lock, cargo would refuse a crate that has since been yanked.
  void fetch(const CargoLock& lock) const {
    std::string dependencies;
    int number = 0;
    for (const PinnedFile& crate : lock.crates) {
      dependencies += fmt::format("crate{} = {{package = '{}', version = '={}', default-features = false}}\n",
                                  ++number, crate.name, crate.version.substr(0, crate.version.find('+')));
    }
    write_file(project_ / "Cargo.lock", lock.text);
    run("fetch", dependencies);
  }

  // Makes a Cargo.lock for a source that has none. Any lock that cargo writes shows what it calls its
  // registry.
  CargoLock lock_for(const std::vector<PinnedFile>& crates) const {
    run("generate-lockfile",
        fmt::format("'{}' = {{version = '*', default-features = false}}", crates.at(0).name));
    const std::string registry = parse_cargo_lock(read_file(project_ / "Cargo.lock"), "Cargo.lock").registry;
    CargoLock lock{.text = "version = 3\n", .crates = crates};
    for (const PinnedFile& crate : crates) {
      lock.text += fmt::format("[[package]]\nname = '{}'\nversion = '{}'\nsource = '{}'\nchecksum = '{}'\n",
                               crate.name, crate.version, registry, crate.sha256.hex());
    }
    return lock;
  }

 private:
  void run(const std::string& verb, const std::string& dependencies) const {
    write_file(project_ / "Cargo.toml",
               "[workspace]\n[package]\nname = 'wheelworks-scratch'\nversion = '0.0.0'\nedition = '2018'\n"
               "[lib]\npath = 'lib.rs'\n[dependencies]\n" +
                   dependencies);
    write_file(project_ / "lib.rs", "");
    if (!run_cargo(context_, verb, project_, home_)) {
      throw Error(Fault::unreachable, "cargo could not download the crates of Cargo.lock",
                  "check the network and cargo's registry settings, or give --mirrors");
    }
  }

  const engine::StepContext& context_;
  fs::path home_;
  fs::path project_;
};

void download_with_cargo(const std::vector<PinnedFile>& pinned, const engine::StepContext& context,
                         const std::vector<PinnedFile>& missing) {
  const TempFolder work = context.store.temp_folder();
  const ScratchProject scratch(context, work);
  std::vector<CargoLock> locks = read_cargo_locks(context.input("source"), context.store);
  if (locks.empty()) locks.push_back(scratch.lock_for(pinned));
  for (const CargoLock& lock : locks) {
    if (std::ranges::find_first_of(lock.crates, missing) != lock.crates.end()) scratch.fetch(lock);
  }
  const fs::path downloads = make_folders(scratch.home() / "registry/cache");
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
  if (const auto wishes = unlocked_requirements(context.input("source"), context.store))
    entry.facts[unlocked_fact] = wishes->short_hex();
  return planner::answer(context.store, entry);
}

engine::Result vendor_crates(const planner::Services& services, const engine::StepContext& context) {
  const store::Store& store = context.store;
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
             store.put_entry(fmt::format(R"({{"files": {{}}, "package": "{}"}})", entry.blob.digest.hex())));
  }
  tree.add("config.toml", store.put_entry(fmt::format("[source.crates-io]\nreplace-with = 'wheelworks'\n"
                                                      "[source.wheelworks]\ndirectory = '{}/crates'\n",
                                                      cargo_settings_folder)));
  return {.output = store.put_tree(tree)};
}

}  // namespace

engine::OperationPtr list_crates_operation() {
  return engine::make_operation("list crates", {}, list_crates);
}

engine::OperationPtr fetch_crates_operation(const planner::Services& services,
                                            const std::vector<PinnedFile>& crates) {
  return planner::fetch_pinned_operation(services, "fetch crates", crates,
                                         std::bind_front(download_with_cargo, crates));
}

engine::OperationPtr vendor_crates_operation(const planner::Services& services) {
  return engine::make_operation("vendor crates", {}, std::bind_front(vendor_crates, std::cref(services)));
}

}  // namespace ww::rust
