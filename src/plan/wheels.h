// For each Python of a site: build, repair, test and deliver a wheel.
#pragma once

#include "plan/libraries.h"
#include "plan/project.h"

namespace ww::plan {

struct PlannedWheels {
  // Their outputs hold the wheels that passed their tests. The names tell them apart.
  std::map<std::string, StepId> tested;
  std::vector<StepId> making;  // each Python's build, and the last step of its repair
  std::vector<StepId> tests;   // those that are due
};

void plan_wheels(Site& site, const Project& project, const Libraries& libraries, PlannedWheels& planned);

}  // namespace ww::plan
