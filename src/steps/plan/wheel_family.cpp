#include "steps/plan/wheel_family.h"

#include <algorithm>

#include "steps/plan/on_image.h"

namespace ww::plan {

WheelFamily& WheelFamily::join(std::list<WheelFamily>& families, OnImage& on) {
  const auto found = std::ranges::find_if(families, [&](const WheelFamily& each) { return each.admits(on); });
  WheelFamily& family = found != families.end() ? *found : families.emplace_back();
  family.images_.push_back(&on);
  return family;
}

bool WheelFamily::admits(OnImage& on) const {
  const auto fits = [&](OnImage* other) {
    const packaging::Platform ours = on.factory().image().platform();
    const packaging::Platform theirs = other->factory().image().platform();
    // Two records that build for one Python are meant to give different wheels.
    const std::vector<image::Python> taken = other->pythons();
    const auto is_taken = [&](const image::Python& python) {
      return std::ranges::count(taken, python.tag(), &image::Python::tag) > 0;
    };
    // cibuildwheel reuses a wheel within one container, and has one for each image and `before-all`.
    return on.factory().variant().cibuildwheel && other->factory().variant().cibuildwheel &&
           ours.libc == theirs.libc && ours.architecture == theirs.architecture &&
           on.factory().image().name() == other->factory().image().name() &&
           on.factory().variant().prepare.run.text() == other->factory().variant().prepare.run.text() &&
           on.files_origin() == other->files_origin() && std::ranges::none_of(on.pythons(), is_taken);
  };
  return std::ranges::all_of(images_, fits);
}

std::vector<WheelFamily::Member> WheelFamily::members() const {
  std::vector<Member> members;
  for (OnImage* on : images_) {
    for (const image::Python& python : on->pythons_built()) members.push_back({.on = on, .python = python});
  }
  std::ranges::stable_sort(members, {}, [](const Member& member) { return build_order(member.python); });
  return members;
}

}  // namespace ww::plan
