// The cibuildwheel settings that stand only in a project's GitHub workflows.
#pragma once

#include "app/cibuildwheel/files.h"
#include "app/cibuildwheel/notes.h"
#include "core/base/process.h"
#include "model/recipe/expansion_limits.h"

namespace ww::cibuildwheel {

// Of the first step that runs cibuildwheel in a job that may run on Linux.
struct Workflow {
  std::string file;                     // ".github/workflows/release.yml"
  Environment variables;                // all that the step sees, where their values are known
  std::vector<std::string> settings;    // the CIBW_ ones among them that apply on Linux
  std::vector<std::string> unresolved;  // such ones whose values only a run of the workflow knows
  std::string config_file;
};

// Throws Fault::input if its variables pass a limit.
std::optional<Workflow> find_workflow(const Files& files, Notes& notes, recipe::ExpansionBudget& budget);

}  // namespace ww::cibuildwheel
