// Plans the gate on tests: which wheels are delivered, and whether a recipe's set is published.
#pragma once

#include <optional>
#include <string>

#include "steps/python/wheels.h"
#include "steps/release/deliver.h"
#include "steps/release/publish.h"
#include "steps/requirements/install_target.h"

namespace ww::release {

// All that must pass before a recipe is published.
struct Candidate {
  std::map<std::string, StepId> tested;  // the deliveries, or their placeholders
  std::vector<python::PlannedWheel> wheels;
  std::vector<StepId> sdists;       // the checked ones
  std::vector<StepId> joint_tests;  // of a collection
  std::vector<StepId> steps;        // the recipe's own
  std::optional<StepId> comparison;
  std::set<std::string> images;
  std::set<std::string> withheld_by;  // what the run's options give as reasons not to publish
};

// Returns the step that hands `wheel` on once its test has passed, and those of the other Pythons of its
// `family` that it turns out to serve. It comes after `version_check`.
StepId plan_delivery(planner::Planner& planner, const python::PlannedWheel& wheel,
                     const std::vector<python::PlannedWheel>& family, std::optional<StepId> version_check,
                     Destination* destination);

// Returns the step that hands the sdist on. It waits for `proof`, the delivery of one of its wheels.
StepId plan_sdist_delivery(planner::Planner& planner, const std::string& name, StepId sdist, StepId proof,
                           Destination* destination, bool is_nightly);

// `local_commit` is called once the snapshots are taken.
void plan_publishing(const builder::Builder& builder, requirements::WheelSupply& supply,
                     const Candidate& candidate, std::function<std::string()> local_commit, Attest attest);

// The recipe's `notify`: a script that runs after a run in which the recipe broke or was fixed.

struct Notification {
  std::string change;  // "broke", "changed" or "fixed"
  std::string summary;
  std::string report_json;
};

inline const std::string notify_step = "notify";

// Without a notification it plans only the script's requirements, so that they are locked and fetched.
void plan_notifying(const builder::Builder& builder, requirements::WheelSupply& supply,
                    const std::optional<Notification>& notification);

}  // namespace ww::release
