// Goes through a workflow as GitHub would for one event, and collects its builds.
#pragma once

#include "app/cibuildwheel/workflows/build_call.h"
#include "app/cibuildwheel/workflows/expression.h"

namespace ww::cibuildwheel {

struct WorkflowRun {
  // If it publishes wheels, only the builds that the publishing needs.
  std::vector<BuildCall> calls;
  bool publishes = false;
};

// Nothing if there is no such file, or if it is not YAML.
std::optional<yaml::Document> read_workflow(const Repository& repository, const std::string& file);

// `github` and `inputs` are those contexts. Throws Fault::input if the workflow passes a limit.
WorkflowRun run_workflow(const Repository& repository, const std::string& file, const Json& github,
                         const Json& inputs);

// The `inputs` of an action or a trigger, with their defaults where `given` has no value.
Json inputs_with_defaults(const yaml::Node& declared, Json given, const Evaluator& evaluator);

}  // namespace ww::cibuildwheel
