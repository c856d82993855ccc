// The recipe's own source, and what it says about building it.
#pragma once

#include "plan/sources.h"
#include "steps/python_project.h"

namespace ww::plan {

struct Project {
  PlannedSource source;
  std::string version;  // `source.version`; usually empty
  steps::PythonProject description;
  std::optional<StepId> pending;  // the query that must be answered before `description` is known
};

Project plan_project(Site& site, const recipe::Source& source);

}  // namespace ww::plan
