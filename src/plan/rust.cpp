#include "plan/rust.h"

#include <algorithm>

#include "base/host.h"
#include "base/text.h"
#include "image/part.h"
#include "steps/crates.h"
#include "wheel/name.h"

namespace ww::plan {
namespace {

// Cargo.lock decides them, but mirrors hold only what the recipe's lock names.
Answered<recipe::PinnedFiles> pin_crates(Builder& builder, const PlannedSource& source,
                                         const std::string& name) {
  const auto listed = builder.ask({.info = builder.info("", "list " + name, "list " + name),
                                   .operation = steps::list_crates_operation(),
                                   .inputs = {{"source", source.tree}},
                                   .is_quick = true});
  if (!listed.answer) return {.query = listed.query};
  if (listed.answer->files.empty()) return {recipe::PinnedFiles{}};
  Hasher all;
  for (const recipe::PinnedFile& crate : listed.answer->files) all.update(crate.sha256.hex());
  // Locks of the first release have the same files, asked in other words.
  const recipe::LockEntry* earlier = builder.previous(name);
  const bool is_known = earlier != nullptr && earlier->files == listed.answer->files;
  return builder.pin<recipe::PinnedFiles>(
      {.name = name,
       .asked = is_known ? earlier->asked : std::vector{"Cargo.lock " + all.finish().short_hex()},
       .preset = [&] { return listed.answer; }});
}

}  // namespace

bool builds_rust(const recipe::Variant& variant, const Project& project) {
  const auto is_rust_backend = [](const std::string& requirement) {
    const std::string name =
        wheel::normalize_project_name(requirement.substr(0, requirement.find_first_of(" =<>!~;[(")));
    return name == "maturin" || name == "setuptools-rust";
  };
  return variant.build.rust.value_or(
      image::names_package(variant.tools, "rust") ||
      std::ranges::any_of(project.description.build_requirements, is_rust_backend));
}

void offer_crates(Site& site, const Project& project, ScriptStep& step) {
  // Or cargo would try for a while, and then blame the network.
  if (!site.variant().build.options.network) step.spec.env["CARGO_NET_OFFLINE"] = "true";
  Builder& builder = site.builder();
  const std::string name = join_names({site.variant().label, "crates"}, " ");
  const auto pinned = pin_crates(builder, project.source, name);
  if (!pinned.answer) {
    step.step.after.push_back(pinned.query);
    return;
  }
  if (pinned.answer->files.empty()) return;

  engine::Step fetch{.info = site.shared_info("fetch crates", "fetch crates"),
                     .operation = steps::fetch_crates_operation(builder.services(), pinned.answer->files),
                     .inputs = {{"source", project.source.tree}}};
  if (site.image().architecture() == host_architecture())
    fetch.inputs["tools"] = step.step.inputs.at("tools");
  const StepId fetched = builder.add(std::move(fetch));
  step.mount("crates",
             builder.add({.info = site.shared_info("unpack crates", "unpack crates"),
                          .operation = steps::vendor_crates_operation(builder.services()),
                          .inputs = {{"crates", fetched}}}),
             steps::cargo_settings_folder);
}

}  // namespace ww::plan
