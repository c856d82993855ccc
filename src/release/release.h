// Plans the gate on tests: which wheels are delivered, and whether a recipe's set is published.
#pragma once

#include "python/wheels.h"
#include "release/deliver.h"
#include "release/publish.h"

namespace ww::release {

// All of one recipe that stands before its publishing.
struct Candidate {
  std::map<std::string, StepId> tested;  // the deliveries, or the queries that stand in for them
  std::vector<python::PlannedWheel> wheels;
  std::vector<StepId> steps;  // the recipe's own
  std::set<std::string> images;
  std::set<std::string> withheld_by;  // what the run's options give as reasons not to publish
};

// Returns steps whose outputs hold the wheels that passed their tests, by names that tell them apart. If a
// wheel `may_serve_all`, each waits for the tests of them all.
std::map<std::string, StepId> plan_delivery(image::StepFactory& factory,
                                            const std::vector<python::PlannedWheel>& wheels,
                                            bool may_serve_all, Destination* destination);

// Returns the step that hands the sdist on. It waits for `proof`, the delivery of a wheel that was built from
// it.
StepId plan_sdist_delivery(query::Planner& planner, StepId sdist, StepId proof, Destination* destination,
                           bool is_nightly);

// `local_commit` is called once the snapshots are taken.
void plan_publishing(image::StepFactory& factory, const Candidate& candidate,
                     std::function<std::string()> local_commit);

}  // namespace ww::release
