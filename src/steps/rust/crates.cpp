#include "steps/rust/crates.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/error.h"
#include "core/base/host.h"
#include "core/base/text.h"
#include "exec/planner/pinned_files.h"
#include "exec/planner/trees.h"
#include "formats/archive/reader.h"
#include "formats/packaging/requirement.h"
#include "steps/rust/cargo.h"
#include "steps/rust/unlocked.h"

namespace ww::rust {
namespace {

using lock::PinnedFile;

// Where cargo looks for settings, from any folder of the source.
const std::string cargo_settings_folder = "/build/.cargo";

// The fact that list_crates() has, from unlocked_requirements(), where no Cargo.lock says which crates are
// needed.
const std::string unlocked_fact = "unlocked";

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

// For the crates that neither the cache nor the user's mirrors have. It runs the cargo of the input "tools"
// if there is one, or the host's. It also takes the input "source".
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

// The query that answers with the crates that the input "source" needs from the default registry.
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

// Turns the input "crates" into a tree for cargo_settings_folder, with which cargo needs no registry.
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

using Inputs = std::map<std::string, StepId>;

// Cargo.lock decides them, but mirrors hold only what the recipe's lock names.
lock::PinnedFiles pin_crates(const builder::Builder& builder, const Inputs& for_cargo, const lock::Key& key) {
  const std::string name = key.name();
  planner::Planner& planner = builder.planner;
  auto listed = planner.ask({.info = planner.info("", "list " + name, "list " + name),
                             .operation = engine::make_operation("list crates", {}, list_crates),
                             .inputs = {{"source", for_cargo.at("source")}},
                             .is_quick = true});
  // A build with a network can ask for itself.
  const bool needs_none = builder.variant.build.options.network >= recipe::Network::pinned;
  if (listed.facts.contains(unlocked_fact) && !needs_none) {
    const auto resolve = [&] {
      return engine::Step{.info = planner.info("", "resolve " + name, "resolve " + name),
                          .operation = resolve_crates_operation(planner.services()),
                          .inputs = for_cargo};
    };
    return planner.pin<lock::PinnedFiles>({.key = key,
                                           .asked = {"Cargo.toml " + listed.facts.at(unlocked_fact)},
                                           .make_query = resolve,
                                           .is_shared = true});
  }
  if (listed.files.empty()) return {};
  Hasher all;
  for (const lock::PinnedFile& crate : listed.files) all.update(crate.sha256.hex());
  return planner.pin<lock::PinnedFiles>({.key = key,
                                         .asked = {"Cargo.lock " + all.finish().short_hex()},
                                         .preset = [&] { return listed; },
                                         .is_shared = true});
}

}  // namespace

void offer_crates(const builder::Builder& builder, const std::string& owner,
                  const source::PlannedSource& source, script::ScriptStep& step) try {
  // Or cargo would try for a while, and then blame the network.
  planner::Planner& planner = builder.planner;
  if (planner.network_for(builder.variant.build.options.network) < recipe::Network::pinned)
    step.spec.env["CARGO_NET_OFFLINE"] = "true";
  const lock::Key key{.kind = lock::Kind::crates, .owner = join_names({builder.variant.label, owner}, " ")};
  Inputs for_cargo{{"source", source.tree}};
  // That cargo runs outside the sandbox, so a stranger's statement must not choose it.
  if (builder.image.machine() == host_architecture() && step.step.inputs.contains("tools") &&
      !planner.recipe().files->are_given())
    for_cargo["tools"] = step.step.inputs.at("tools");
  const auto pinned = pin_crates(builder, for_cargo, key);
  if (pinned.files.empty()) return;

  const StepId fetched = planner.add(
      {.info = builder.shared_info(join_names({"fetch", owner, "crates"}), "fetch crates"),
       .operation = planner::fetch_pinned_operation(planner.services(), "fetch crates", pinned.files,
                                                    std::bind_front(download_with_cargo, pinned.files)),
       .inputs = for_cargo});
  const auto vendor = std::bind_front(vendor_crates, std::cref(planner.services()));
  const StepId crates =
      planner.add({.info = builder.shared_info(join_names({"unpack", owner, "crates"}), "unpack crates"),
                   .operation = engine::make_operation("vendor crates", {}, vendor),
                   .inputs = {{"crates", fetched}}});
  step.mount("crates", crates, cargo_settings_folder);
  // cargo looks for its settings in the folders above the source.
  if (builder.variant.source_is_at_project) step.mount("crates", crates, "/.cargo");
} catch (const planner::Unanswered& unanswered) {
  step.step.after.push_back(unanswered.query);
}

}  // namespace ww::rust
