// The Pythons among which one wheel can be reused: those of one matrix record on one image. Under
// `cibuildwheel: true` the records of one platform join, since they are what its overrides have split.
#pragma once

#include <list>

#include "steps/image/step_factory.h"

namespace ww::plan {

class OnImage;

class WheelFamily {
 public:
  struct Member {
    OnImage* on = nullptr;
    image::Python python;
  };

  // Adds `on` to the one of a recipe's `families` that it belongs to, or to a new one.
  static WheelFamily& join(std::list<WheelFamily>& families, OnImage& on);

  // Those that are built, in the order in which cibuildwheel would build them.
  std::vector<Member> members() const;

 private:
  bool admits(OnImage& on) const;

  std::vector<OnImage*> images_;
};

}  // namespace ww::plan
