#include "steps/release/comparison.h"

#include <fmt/core.h>

#include "exec/planner/pinned_files.h"
#include "exec/planner/trees.h"
#include "formats/packaging/requirement.h"
#include "formats/packaging/wheel_name.h"
#include "formats/wheel/compare_report.h"
#include "steps/requirements/index.h"

namespace ww::release {
namespace {

std::string project_of_wheel(const std::string& file) {
  return packaging::normalize_project_name(packaging::WheelName::parse(file).distribution);
}

// Lets the comparison download those of the index's wheels that it needs into `folder`.
void offer_index(const planner::Services& services, const engine::StepContext& context,
                 const fs::path& folder, wheel::CompareOptions& options) {
  planner::refuse_if_offline(services, "the last release is on the index");
  const downloads::PackageIndex index = requirements::users_index(services);
  std::set<std::string> projects;
  for (const fs::path& path : options.new_wheels) projects.insert(project_of_wheel(path.filename()));
  for (const std::string& project : projects) {
    for (const downloads::ListedFile& listed : index.list(context, project)) {
      if (!listed.is_yanked && !catch_fault(Fault::input, [&] { project_of_wheel(listed.file); }))
        options.old_wheels.push_back(listed.file);
    }
  }
  options.find_old = [index, folder, &context](const std::string& file) {
    const Digest digest = index.download(
        context,
        {.name = project_of_wheel(file), .version = packaging::WheelName::parse(file).version, .file = file});
    if (!fs::exists(folder / file)) fs::create_symlink(context.store.verified_path(digest), folder / file);
    return folder / file;
  };
}

engine::Result compare_release(const planner::Services& services, const Comparing& comparing,
                               const engine::StepContext& context) {
  const TempFolder work = context.store.temp_folder();
  wheel::CompareOptions options{.new_wheels = comparing.new_wheels, .is_whole = comparing.is_whole};
  for (const auto& [input, tree] : context.inputs) {
    if (input == requirements::host_python_input) continue;
    for (const auto& [name, blob] : planner::wheels_in(context.input(input))) {
      if (contains(options.new_wheels, work / name)) continue;
      fs::create_symlink(context.store.verified_path(blob.digest),
                         options.new_wheels.emplace_back(work / name));
    }
  }
  if (comparing.old_place) {
    options.take_old_wheels_at(*comparing.old_place);
  } else {
    offer_index(services, context, make_folders(work / "old"), options);
  }
  const auto has_new = [&](const std::string& old) {
    return contains(options.new_wheels, project_of_wheel(old),
                    [](const fs::path& each) { return project_of_wheel(each.filename()); });
  };
  if (std::ranges::none_of(options.old_wheels, has_new)) {
    context.tell("there is no earlier wheel of this project to compare with");
    return context.result_of({}, false);
  }
  const wheel::Comparison comparison = wheel::compare(options);
  comparing.receive(comparison);
  context.log(wheel::to_text(comparison));
  if (!comparison.has_losses()) return context.result_of({}, false);
  std::vector<wheel::Difference> losses = comparison.differences;
  std::erase_if(losses, std::not_fn(&wheel::Difference::is_loss));
  throw Error(Fault::step,
              "users would lose what the earlier release has. " + join(wheel::lines_of(losses), "\n  "),
              "mend that, or leave out --compare if it is meant")
      .about(Topic::policy);
}

}  // namespace

StepId plan_comparison(const builder::Builder& builder, const std::vector<StepId>& wheels,
                       const Comparing& comparing) {
  planner::Planner& planner = builder.planner;
  engine::Step step{
      .info = planner.info("", comparison_step, "compare with the earlier release"),
      .operation = engine::make_operation(
          "compare", {{"recipe", planner.recipe().name}},
          std::bind_front(compare_release, std::cref(planner.services()), comparing), engine::asks_world),
      .accepts_skipped = true};
  for (const StepId wheel : wheels) step.inputs[planner.info_of(wheel).name] = wheel;
  if (!comparing.old_place)
    step.inputs[requirements::host_python_input] = builder.image.host_python(builder::some_python(builder));
  return planner.add(std::move(step));
}

}  // namespace ww::release
