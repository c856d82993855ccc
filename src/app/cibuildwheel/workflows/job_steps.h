// Goes through the steps of one job, for one combination of its matrix.
#pragma once

#include "app/cibuildwheel/workflows/workflow_run.h"

namespace ww::cibuildwheel {

struct JobPlace {
  const Repository& repository;
  const std::string& file;
  const std::string& name;
  const yaml::Node& workflow;
  const yaml::Node& job;
};

// Adds the job's own outputs to `outputs`. A job on another system than Linux builds nothing.
WorkflowRun run_steps(const JobPlace& place, Json contexts, Json& outputs, recipe::ExpansionBudget& budget);

// Adds the variables of an `env` key to the context of that name.
void add_variables(const yaml::Node& env, const std::string& file, Json& contexts,
                   recipe::ExpansionBudget& budget);

}  // namespace ww::cibuildwheel
