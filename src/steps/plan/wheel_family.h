// The Pythons among which one wheel can be reused: those of one matrix record on one image. Records with
// `shares_wheels` join if they have one system and source, since cibuildwheel's overrides have only split
// them.
#pragma once

#include <list>

#include "steps/builder/builder.h"

namespace ww::plan {

class BuilderPlan;

class WheelFamily {
 public:
  struct Member {
    BuilderPlan* plan = nullptr;
    image::Python python;
  };

  // Adds `plan` to the one of a recipe's `families` that it belongs to, or to a new one.
  static WheelFamily& join(std::list<WheelFamily>& families, BuilderPlan& plan);

  // Those that are built, in the order in which cibuildwheel would build them.
  std::vector<Member> members() const;

 private:
  bool admits(BuilderPlan& plan) const;

  std::vector<BuilderPlan*> builders_;
};

}  // namespace ww::plan
