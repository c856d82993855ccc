#include "steps/rust/rust.h"

#include <algorithm>

#include "core/base/host.h"
#include "core/base/text.h"
#include "formats/packaging/requirement.h"
#include "steps/rust/crates.h"
#include "steps/rust/unlocked.h"

namespace ww::rust {
namespace {

using Inputs = std::map<std::string, StepId>;

// Cargo.lock decides them, but mirrors hold only what the recipe's lock names.
planner::Answered<lock::PinnedFiles> pin_crates(image::StepFactory& factory, const Inputs& for_cargo,
                                                const lock::Key& key) {
  const std::string name = key.name();
  planner::Planner& planner = factory.planner();
  const auto listed = planner.ask({.info = planner.info("", "list " + name, "list " + name),
                                   .operation = list_crates_operation(),
                                   .inputs = {{"source", for_cargo.at("source")}},
                                   .is_quick = true});
  if (!listed.answer) return {.query = listed.query};
  // A build with a network can ask for itself.
  const bool needs_none = factory.variant().build.options.network >= recipe::Network::pinned;
  if (listed.answer->facts.contains(unlocked_fact) && !needs_none) {
    const auto resolve = [&] {
      return engine::Step{.info = planner.info("", "resolve " + name, "resolve " + name),
                          .operation = resolve_crates_operation(planner.services()),
                          .inputs = for_cargo};
    };
    return planner.pin<lock::PinnedFiles>({.key = key,
                                           .asked = {"Cargo.toml " + listed.answer->facts.at(unlocked_fact)},
                                           .make_query = resolve,
                                           .is_shared = true});
  }
  if (listed.answer->files.empty()) return {lock::PinnedFiles{}};
  Hasher all;
  for (const lock::PinnedFile& crate : listed.answer->files) all.update(crate.sha256.hex());
  return planner.pin<lock::PinnedFiles>({.key = key,
                                         .asked = {"Cargo.lock " + all.finish().short_hex()},
                                         .preset = [&] { return listed.answer; },
                                         .is_shared = true});
}

}  // namespace

bool builds_rust(const recipe::Variant& variant, const std::vector<std::string>& build_requirements) {
  const auto is_rust_backend = [](const std::string& requirement) {
    const std::string name = packaging::Requirement(requirement).project;
    return name == "maturin" || name == "setuptools-rust";
  };
  return variant.build.rust.value_or(recipe::names_package(variant.tools, "rust") ||
                                     std::ranges::any_of(build_requirements, is_rust_backend));
}

void offer_crates(image::StepFactory& factory, const std::string& owner, const source::PlannedSource& source,
                  script::ScriptStep& step) {
  // Or cargo would try for a while, and then blame the network.
  planner::Planner& planner = factory.planner();
  if (planner.network_for(factory.variant().build.options.network) < recipe::Network::pinned)
    step.spec.env["CARGO_NET_OFFLINE"] = "true";
  const lock::Key key{.kind = lock::Kind::crates, .owner = join_names({factory.variant().label, owner}, " ")};
  Inputs for_cargo{{"source", source.tree}};
  if (factory.image().machine() == host_architecture() && step.step.inputs.contains("tools"))
    for_cargo["tools"] = step.step.inputs.at("tools");
  const auto pinned = pin_crates(factory, for_cargo, key);
  if (!pinned.answer) {
    step.step.after.push_back(pinned.query);
    return;
  }
  if (pinned.answer->files.empty()) return;

  const StepId fetched =
      planner.add({.info = factory.shared_info(join_names({"fetch", owner, "crates"}), "fetch crates"),
                   .operation = fetch_crates_operation(planner.services(), pinned.answer->files),
                   .inputs = for_cargo});
  const StepId crates =
      planner.add({.info = factory.shared_info(join_names({"unpack", owner, "crates"}), "unpack crates"),
                   .operation = vendor_crates_operation(planner.services()),
                   .inputs = {{"crates", fetched}}});
  step.mount("crates", crates, cargo_settings_folder);
  if (factory.variant().cibuildwheel) step.mount("crates", crates, "/.cargo");
}

}  // namespace ww::rust
