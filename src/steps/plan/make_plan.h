// Turns recipes and their locks into one graph, over each matrix record, image and Python.
#pragma once

#include "steps/release/comparison.h"
#include "steps/release/deliver.h"
#include "steps/release/release.h"
#include "steps/source/source.h"

namespace ww::plan {

struct PlanOptions {
  std::vector<std::string> pythons;        // when not empty, only these are planned
  std::vector<std::string> architectures;  // likewise; and those of a recipe that names none
  bool makes_sdist = false;
  bool skips_tests = false;
  bool skips_publishing = false;
  bool awaits_siblings = true;  // see planner::Plan
  source::LocalSources& local_sources;
  release::Destination* destination = nullptr;  // without one, nothing is delivered or exported
  std::optional<release::Notification> notification;
  std::optional<release::Comparing> comparing;
  release::Attest attest;
};

// `answers` is by recipe name. The plan refers to the recipes, the services and what the options refer to.
// Throws Fault::input for what loading a recipe could not check, such as a Python that its image lacks.
planner::Plan make_plan(const std::vector<recipe::Recipe>& recipes,
                        const std::map<std::string, lock::Answers>& answers, const PlanOptions& options,
                        const script::Services& services);

}  // namespace ww::plan
