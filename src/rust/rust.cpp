#include "rust/rust.h"

#include <algorithm>

#include "base/host.h"
#include "base/text.h"
#include "packaging/requirement.h"
#include "rust/crates.h"

namespace ww::rust {
namespace {

// Cargo.lock decides them, but mirrors hold only what the recipe's lock names.
query::Answered<lock::PinnedFiles> pin_crates(query::Planner& planner, const source::PlannedSource& source,
                                              const std::string& name) {
  const auto listed = planner.ask({.info = planner.info("", "list " + name, "list " + name),
                                   .operation = list_crates_operation(),
                                   .inputs = {{"source", source.tree}},
                                   .is_quick = true});
  if (!listed.answer) return {.query = listed.query};
  if (listed.answer->files.empty()) return {lock::PinnedFiles{}};
  Hasher all;
  for (const lock::PinnedFile& crate : listed.answer->files) all.update(crate.sha256.hex());
  // Locks of the first release have the same files, asked in other words.
  const lock::Entry* earlier = planner.previous(name);
  const bool is_known = earlier != nullptr && earlier->files == listed.answer->files;
  return planner.pin<lock::PinnedFiles>(
      {.name = name,
       .asked = is_known ? earlier->asked : std::vector{"Cargo.lock " + all.finish().short_hex()},
       .preset = [&] { return listed.answer; },
       .subject = "crates"});
}

}  // namespace

bool builds_rust(const recipe::Variant& variant, const std::vector<std::string>& build_requirements) {
  const auto is_rust_backend = [](const std::string& requirement) {
    const std::string name = packaging::required_name(requirement);
    return name == "maturin" || name == "setuptools-rust";
  };
  return variant.build.rust.value_or(recipe::names_package(variant.tools, "rust") ||
                                     std::ranges::any_of(build_requirements, is_rust_backend));
}

void offer_crates(image::StepFactory& factory, const std::string& owner, const source::PlannedSource& source,
                  script::ScriptStep& step) {
  // Or cargo would try for a while, and then blame the network.
  query::Planner& planner = factory.planner();
  if (planner.network_for(factory.variant().build.options.network) < recipe::Network::pinned)
    step.spec.env["CARGO_NET_OFFLINE"] = "true";
  const std::string name = join_names({factory.variant().label, owner, "crates"}, " ");
  const auto pinned = pin_crates(planner, source, name);
  if (!pinned.answer) {
    step.step.after.push_back(pinned.query);
    return;
  }
  if (pinned.answer->files.empty()) return;

  engine::Step fetch{.info = factory.shared_info(join_names({"fetch", owner, "crates"}), "fetch crates"),
                     .operation = fetch_crates_operation(planner.services(), pinned.answer->files),
                     .inputs = {{"source", source.tree}}};
  if (factory.image().machine() == host_architecture() && step.step.inputs.contains("tools"))
    fetch.inputs["tools"] = step.step.inputs.at("tools");
  const StepId fetched = planner.add(std::move(fetch));
  const StepId crates =
      planner.add({.info = factory.shared_info(join_names({"unpack", owner, "crates"}), "unpack crates"),
                   .operation = vendor_crates_operation(planner.services()),
                   .inputs = {{"crates", fetched}}});
  step.mount("crates", crates, cargo_settings_folder);
  if (factory.variant().cibuildwheel) step.mount("crates", crates, "/.cargo");
}

}  // namespace ww::rust
