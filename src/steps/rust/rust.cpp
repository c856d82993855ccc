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
lock::PinnedFiles pin_crates(const builder::Builder& builder, const Inputs& for_cargo, const lock::Key& key) {
  const std::string name = key.name();
  planner::Planner& planner = builder.planner;
  const auto listed = planner.ask({.info = planner.info("", "list " + name, "list " + name),
                                   .operation = list_crates_operation(),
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

bool builds_rust(const recipe::Variant& variant, const std::vector<std::string>& build_requirements) {
  const auto is_rust_backend = [](const std::string& requirement) {
    const std::string name = packaging::Requirement(requirement).project;
    return name == "maturin" || name == "setuptools-rust";
  };
  return variant.build.rust.value_or(recipe::names_package(variant.tools, "rust") ||
                                     std::ranges::any_of(build_requirements, is_rust_backend));
}

void offer_crates(const builder::Builder& builder, const std::string& owner,
                  const source::PlannedSource& source, script::ScriptStep& step) try {
  // Or cargo would try for a while, and then blame the network.
  planner::Planner& planner = builder.planner;
  if (planner.network_for(builder.variant.build.options.network) < recipe::Network::pinned)
    step.spec.env["CARGO_NET_OFFLINE"] = "true";
  const lock::Key key{.kind = lock::Kind::crates, .owner = join_names({builder.variant.label, owner}, " ")};
  Inputs for_cargo{{"source", source.tree}};
  if (builder.image.machine() == host_architecture() && step.step.inputs.contains("tools"))
    for_cargo["tools"] = step.step.inputs.at("tools");
  const auto pinned = pin_crates(builder, for_cargo, key);
  if (pinned.files.empty()) return;

  const StepId fetched =
      planner.add({.info = builder.shared_info(join_names({"fetch", owner, "crates"}), "fetch crates"),
                   .operation = fetch_crates_operation(planner.services(), pinned.files),
                   .inputs = for_cargo});
  const StepId crates =
      planner.add({.info = builder.shared_info(join_names({"unpack", owner, "crates"}), "unpack crates"),
                   .operation = vendor_crates_operation(planner.services()),
                   .inputs = {{"crates", fetched}}});
  step.mount("crates", crates, cargo_settings_folder);
  // cargo looks for its settings in the folders above the source.
  if (builder.variant.source_is_at_project) step.mount("crates", crates, "/.cargo");
} catch (const planner::Unanswered& unanswered) {
  step.step.after.push_back(unanswered.query);
}

}  // namespace ww::rust
