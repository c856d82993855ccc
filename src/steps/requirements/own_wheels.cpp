#include "steps/requirements/own_wheels.h"

#include <fmt/core.h>

#include "exec/planner/trees.h"
#include "formats/packaging/requirement.h"
#include "formats/packaging/wheel_name.h"
#include "formats/wheel/finding.h"
#include "formats/wheel/wheel_file.h"
#include "steps/requirements/index.h"
#include "steps/requirements/requirement_files.h"

namespace ww::requirements {
namespace {

engine::Result read_metadata(const engine::StepContext& context) {
  const std::map<std::string, store::Blob> wheels = planner::wheels_in(context.input("wheel"));
  if (wheels.size() != 1)
    throw Error(Fault::step, fmt::format("a requirement needs one wheel, not {}", wheels.size()));
  const auto& [name, blob] = *wheels.begin();
  const TempFolder work = context.store.temp_folder();
  fs::create_symlink(context.store.verified_path(blob.digest), work / name);
  const packaging::Metadata metadata =
      packaging::parse_metadata(wheel::WheelFile(work / name).read_info("METADATA"));
  lock::Entry entry{.files = {{metadata.name, metadata.version, name, blob.digest}}};
  if (!metadata.requires_dist.empty()) entry.facts["requires"] = lock::join_fact(metadata.requires_dist);
  engine::Result result = planner::answer(context.store, entry);
  result.changed = false;
  return result;
}

bool installs_on(const packaging::WheelName& name, const image::Python& python,
                 const packaging::Platform& platform) {
  const std::vector<std::string> accepted = platform.accepted_tags();
  return name.supports(python.tag()) &&
         (name.is_pure() || std::ranges::find_first_of(name.platforms, accepted) != name.platforms.end());
}

}  // namespace

std::string read_wheel(const InstallTarget& target, const std::string& label, OwnWheel& wheel) {
  planner::Planner& planner = target.builder.planner;
  const lock::Entry found = planner.ask({.info = target.info("read " + label, "read the wheel of " + label),
                                         .operation = engine::make_operation("read wheel", {}, read_metadata),
                                         .inputs = {{"wheel", wheel.step}},
                                         .is_quick = true});
  const lock::PinnedFile& file = found.files.at(0);
  wheel.metadata = {.name = packaging::normalize_project_name(file.name),
                    .version = file.version,
                    .requires_dist = lock::split_fact(found, "requires")};
  wheel.digest = file.sha256;
  return file.file;
}

void OwnWheels::add(const OwnWheel& wheel) {
  const auto [known, is_new] = by_project.try_emplace(wheel.metadata.name, wheel);
  if (known->second.place != wheel.place && known->second.digest != wheel.digest) {
    refuse_requirements(
        target_, Error(Fault::input, fmt::format("two places give different wheels of {}", known->first),
                       "have all requirements on it name one place"));
  }
  if (!is_new) return;
  planner::plan_each(known->second.metadata.requires_dist, [&](std::string& requirement) {
    if (contains(requirement, "extra ==")) return;
    // The wheel's dependencies are looked at too, so that the index is never asked for a name that is ours.
    requirement = add_direct(requirement);
    add_sibling(requirement);
  });
  std::erase(known->second.metadata.requires_dist, "");
}

std::string OwnWheels::add_direct(const std::string& requirement) {
  const auto direct = DirectRequirement::parse(requirement, target_.builder.planner.recipe().folder);
  if (!direct) return requirement;
  if (!marker_holds(target_, direct->marker)) return {};
  if (direct->has_unchecked_hash && !target_.builder.variant.repair.allow.contains("ignored-setting")) {
    refuse_requirements(
        target_,
        wheel::refusal("ignored-setting", fmt::format("the hash of {} cannot be checked", direct->label),
                       "give a whole `#sha256=`, and only for a file over HTTP"));
  }
  OwnWheel wheel{.step = target_.supply.build_direct(target_, *direct, own_source_), .place = direct->place};
  const std::string file = read_wheel(target_, direct->label, wheel);
  if (direct->is_named && wheel.metadata.name != direct->label) {
    refuse_requirements(
        target_, Error(Fault::input, fmt::format("the requirement {} leads to {}", direct->label, file),
                       "correct its name or its place"));
  }
  if (!installs_on(packaging::WheelName::parse(file), target_.python, target_.builder.image.platform())) {
    wheel.step = target_.builder.planner.add(
        {.info = target_.info("take " + direct->label, "take " + file),
         .operation = planner::failing_operation(fmt::format("{} is not for {}", file, target_.name()),
                                                 "give the requirement a marker, or name its source")});
  }
  const std::string named = wheel.metadata.name + direct->extras + direct->marker;
  add(wheel);
  return named;
}

void OwnWheels::add_built(const std::string& project, StepId step) {
  OwnWheel wheel{.step = step};
  read_wheel(target_, project, wheel);
  add(wheel);
}

bool OwnWheels::add_sibling(const std::string& requirement) {
  const std::string project = packaging::Requirement(requirement).project;
  if (by_project.contains(project) || passed_over.contains(project) ||
      !target_.supply.sibling_projects().contains(project) || !marker_holds(target_, requirement))
    return false;
  const auto pass_over = [&](const std::string& reason) {
    passed_over.insert(project);
    warnings.push_back({"sibling-unused", project,
                        fmt::format("{} comes from the index, and not from this run: {}", project, reason)});
    return false;
  };
  const std::optional<StepId> step = target_.supply.sibling_wheel(target_, project);
  const std::string unsuited = "its recipe builds no wheel for " + target_.name();
  if (!step) return pass_over(unsuited);
  OwnWheel wheel{.step = *step};
  const std::string file = read_wheel(target_, project, wheel);
  if (wheel.metadata.name != project)
    return pass_over("the recipe of that name builds " + wheel.metadata.name);
  if (!installs_on(packaging::WheelName::parse(file), target_.python, target_.builder.image.platform()))
    return pass_over(unsuited);
  std::vector<std::string> asked = stated;
  asked.push_back(requirement);
  for (const std::string& each : asked) {
    const packaging::Requirement parts(each);
    if (parts.project == project && !parts.admits(wheel.metadata.version) && marker_holds(target_, each))
      return pass_over(fmt::format("its version {} does not meet {}", wheel.metadata.version, each));
  }
  add(wheel);
  return true;
}

}  // namespace ww::requirements
