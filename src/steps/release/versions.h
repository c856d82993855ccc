// The guard `mixed-versions`: all files that a run makes of one project from one source have one version.
#pragma once

#include "exec/planner/planner.h"

namespace ww::release {

// Throws at the guard. `files` are the names of wheels and sdists.
void require_one_version(const std::vector<std::string>& files);

// The step that the deliveries of these files come after. It judges those that the run has made.
StepId plan_version_check(planner::Planner& planner, const std::vector<StepId>& files);

// The normalised name and version of "demo-1.0-py3-none-any.whl" or "demo-1.0.tar.gz".
std::pair<std::string, std::string> project_and_version(const std::string& file);

}  // namespace ww::release
