// What all the planning of one recipe shares.
#pragma once

#include "plan/builder.h"
#include "plan/planner.h"

namespace ww::plan {

struct Scope {
  Builder builder;
  const recipe::Recipe& recipe;
  const PlanOptions& options;
  Diagnostics& diagnostics;
  std::set<std::string>& pythons_offered;  // before the filter in `options`
  std::map<const source::LocalSource*, StepId> snapshots;
  bool lacks_pythons = false;  // the filter in `options` left out a wheel
};

// Joins the parts that are not empty.
std::string join_names(const std::vector<std::string>& parts, std::string_view separator = "-");

}  // namespace ww::plan
