#include "steps/plan/wheel_family.h"

#include <algorithm>

#include "steps/plan/builder_plan.h"

namespace ww::plan {

WheelFamily& WheelFamily::join(std::list<WheelFamily>& families, BuilderPlan& plan) {
  const auto found =
      std::ranges::find_if(families, [&](const WheelFamily& each) { return each.admits(plan); });
  WheelFamily& family = found != families.end() ? *found : families.emplace_back();
  family.builders_.push_back(&plan);
  return family;
}

bool WheelFamily::admits(BuilderPlan& plan) const {
  const auto fits = [&](BuilderPlan* other) {
    const packaging::Platform ours = plan.builder().image.platform();
    const packaging::Platform theirs = other->builder().image.platform();
    // Two records that build for one Python are meant to give different wheels.
    const std::vector<image::Python> taken = other->pythons();
    const auto is_taken = [&](const image::Python& python) {
      return contains(taken, python.tag(), &image::Python::tag);
    };
    // cibuildwheel reuses a wheel within one container, and has one for each image and `before-all`.
    return plan.builder().variant.shares_wheels && other->builder().variant.shares_wheels &&
           ours.libc == theirs.libc && ours.architecture == theirs.architecture &&
           plan.builder().image.name() == other->builder().image.name() &&
           plan.builder().variant.prepare.run.text() == other->builder().variant.prepare.run.text() &&
           plan.files_origin() == other->files_origin() && std::ranges::none_of(plan.pythons(), is_taken);
  };
  return std::ranges::all_of(builders_, fits);
}

std::vector<WheelFamily::Member> WheelFamily::members() const {
  std::vector<Member> members;
  for (BuilderPlan* plan : builders_) {
    for (const image::Python& python : plan->pythons_built())
      members.push_back({.plan = plan, .python = python});
  }
  std::ranges::stable_sort(members, {}, [](const Member& member) { return build_order(member.python); });
  return members;
}

}  // namespace ww::plan
