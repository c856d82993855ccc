#include "steps/python/wheel_reuse.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/text.h"
#include "exec/planner/trees.h"
#include "formats/packaging/wheel_name.h"
#include "formats/wheel/compare_pair.h"
#include "formats/zip/reader.h"
#include "steps/python/build_watch.h"

namespace ww::python {
namespace {

using packaging::WheelName;

constexpr const char* own_input = "own wheel";
constexpr const char* own_build_input = "own build";
const std::string earlier_wheel_mark = "earlier wheel ";
const std::string earlier_build_mark = "earlier build for ";

// Which Python a wheel is wanted for.
struct Wanted {
  std::string python_tag;
  bool is_declared_shared = false;  // by `build.abi3`

  engine::Settings settings() const {
    return {{"python", python_tag}, {"one wheel for all", is_declared_shared ? "yes" : "no"}};
  }
};

// What an installer takes from a wheel. The rest of its metadata differs with the backend's version.
std::set<std::string> installed_contents(const store::Blob& wheel, const store::Store& store) {
  std::set<std::string> contents = installed_metadata(wheel, store);
  const MappedFile file(store.verified_path(wheel.digest));
  for (const zip::Member& member : zip::read_members(file.bytes())) {
    if (!contains(member.name, ".dist-info/"))
      contents.insert(fmt::format("{} {} {}", member.name, member.size, member.crc));
  }
  return contents;
}

// Whether two Pythons have each built the same pure wheel, of which only one can be delivered.
bool are_one_pure_wheel(const store::Tree& earlier, const store::Tree& own, const Wanted& wanted,
                        const store::Store& store) {
  const auto are_alike = [&](const auto& theirs, const auto& ours) {
    return to_lower(theirs.first) == to_lower(ours.first) && WheelName::parse(ours.first).is_pure() &&
           (wanted.is_declared_shared || theirs.second == ours.second ||
            installed_contents(theirs.second, store) == installed_contents(ours.second, store));
  };
  return std::ranges::equal(planner::wheels_in(earlier), planner::wheels_in(own), are_alike);
}

bool serves(const store::Tree& earlier, const Wanted& wanted) {
  const std::map<std::string, store::Blob> wheels = planner::wheels_in(earlier);
  return !wheels.empty() && std::ranges::all_of(wheels, [&](const auto& each) {
    if (!wanted.is_declared_shared) return is_reused_for(each.first, wanted.python_tag);
    const WheelName name = WheelName::parse(each.first);
    return !name.is_pure() && name.supports(wanted.python_tag);
  });
}

// Nothing if no input serves.
std::optional<store::Tree> choose(const Wanted& wanted, const engine::StepContext& context) {
  std::vector<store::Tree> earlier;
  for (const auto& [name, digest] : context.inputs) {
    if (name.starts_with(earlier_wheel_mark) && serves(earlier.emplace_back(context.input(name)), wanted))
      return earlier.back();
  }
  if (!context.inputs.contains(own_input)) return std::nullopt;
  for (const auto& [name, digest] : context.inputs) {
    if (!name.starts_with(earlier_build_mark)) continue;
    refuse_carried_files(name.substr(earlier_build_mark.size()), context.input(name),
                         context.input(own_build_input), context.store);
  }
  store::Tree own = context.input(own_input);
  for (const store::Tree& each : earlier) {
    if (are_one_pure_wheel(each, own, wanted, context.store)) return each;
  }
  return own;
}

Wanted wanted_by(const WheelRequest& request) {
  return {.python_tag = request.python.tag(), .is_declared_shared = request.build.abi3};
}

engine::Step step_after(const WheelRequest& request, const EarlierWheels& earlier, engine::StepInfo info) {
  engine::Step step{.info = std::move(info), .accepts_skipped = true, .is_quick = true};
  for (const StepId wheel : earlier.steps)
    step.inputs[fmt::format("{}{:02}", earlier_wheel_mark, step.inputs.size() + 1)] = wheel;
  // Unless the recipe says that they share a wheel, one Python's failure is no reason to stop another.
  if (!request.build.abi3) step.awaits = earlier.steps;
  return step;
}

}  // namespace

bool is_reused_for(const std::string& wheel, const std::string& python_tag) {
  WheelName name = WheelName::parse(wheel);
  std::erase_if(name.abis, [](const std::string& abi) { return abi != "abi3" && abi != "none"; });
  if (!name.is_abi3())
    std::erase_if(name.pythons, [](const std::string& tag) { return !tag.starts_with("py3"); });
  return !name.is_pure() && name.supports(python_tag);
}

bool is_worth_waiting_for(const WheelRequest& request) {
  const recipe::Build& build = request.build;
  std::string settings = build.run.text();
  for (const auto& [name, value] : build.options.env) settings.append(name).append(value.text());
  for (const auto& [name, value] : build.config_settings) settings.append(name).append(value.text());
  return build.abi3 || mentions_limited_api(settings) || request.project.description.mentions_limited_api;
}

StepId plan_need_for_build(const WheelBuildPlan& build, const EarlierWheels& earlier) {
  const Wanted wanted = wanted_by(build.request());
  engine::Step step =
      step_after(build.request(), earlier, build.info("needs-build", "see whether a build is needed"));
  step.operation = engine::make_operation(
      "need for build", wanted.settings(), [wanted](const engine::StepContext& context) {
        return engine::Result{.output = context.store.put_tree({}),
                              .changed = false,
                              .skipped = choose(wanted, context).has_value()};
      });
  planner::Planner& planner = build.builder().planner;
  const StepId need = planner.add(std::move(step));
  planner.mark_indivisible(need);
  return need;
}

StepId plan_choice(const WheelBuildPlan& build, const EarlierWheels& earlier, StepId own, StepId own_build) {
  const Wanted wanted = wanted_by(build.request());
  engine::Step step = step_after(build.request(), earlier, build.info("choose", "choose wheel"));
  step.inputs[own_input] = own;
  if (!build.request().repair.allow.contains("carried-files")) {
    for (const auto& [python, theirs] : earlier.built_otherwise) {
      step.inputs[earlier_build_mark + python] = theirs;
      step.inputs[own_build_input] = own_build;
      step.awaits.push_back(theirs);
    }
  }
  step.operation =
      engine::make_operation("choose wheel", wanted.settings(), [wanted](const engine::StepContext& context) {
        const std::optional<store::Tree> chosen = choose(wanted, context);
        return engine::Result{.output = context.store.put_tree(chosen.value_or(store::Tree())),
                              .changed = false,
                              .skipped = !chosen};
      });
  return build.builder().planner.add(std::move(step));
}

std::set<std::string> installed_metadata(const store::Blob& wheel, const store::Store& store) {
  const MappedFile file(store.verified_path(wheel.digest));
  return wheel::installed_metadata(zip::read_members(file.bytes()));
}

}  // namespace ww::python
