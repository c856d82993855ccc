// The step of `--compare`, which holds a recipe's wheels to an earlier release.
#pragma once

#include "formats/wheel/compare.h"
#include "steps/builder/builder.h"

namespace ww::release {

inline const std::string comparison_step = "compare";

struct Comparing {
  std::optional<fs::path> old_place;                      // without one, the releases of the user's index
  std::vector<fs::path> new_wheels;                       // beside those that the recipe builds
  bool is_whole = true;                                   // as in wheel::CompareOptions
  std::function<void(const wheel::Comparison&)> receive;  // called on the step's thread
};

// The step fails if users would lose something. A project with no earlier release passes.
StepId plan_comparison(const builder::Builder& builder, const std::vector<StepId>& wheels,
                       const Comparing& comparing);

}  // namespace ww::release
