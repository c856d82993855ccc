// One wheel's build as plain data, which can be published and planned again.
//
// It holds what the plan was made from, and not the plan. So the recipe reader and the lock reader do the
// reading, and a new recipe key needs no change here. docs/proof.md describes the form.
#pragma once

#include "model/lock/lock_files.h"
#include "steps/plan/make_plan.h"
#include "steps/plan/public_settings.h"

namespace ww::plan {

// What a run was planned from, and what its steps have found.
struct RunInputs {
  const planner::Plan& plan;
  const std::vector<recipe::Recipe>& recipes;
  const PlanOptions& options;
  std::function<const lock::Lock&(const std::string& recipe)> pins_of;
  std::function<std::string(StepId snapshot)>
      digest_of;                             // see source::digest_of_source; empty if it has not run
  std::vector<std::string> system_packages;  // the texts of the user's own lists
  engine::SecretMask mask;
};

// `product` is the step of the plan whose output holds the wheel or the sdist.
Json describe_build(const RunInputs& run, StepId product);

// A folder, an archive or a git repository, which a description names and does not hold.
struct LocalInput {
  std::string name;
  std::set<std::string> digests;      // none for a repository, whose commit the lock pins
  std::vector<std::string> left_out;  // wheelworks' own files in it, as patterns
};

// A description is a stranger's text. Whatever reads it throws Fault::input if it is malformed.
class DescribedBuild {
 public:
  explicit DescribedBuild(const Json& description);

  std::string step;
  std::vector<std::string> pythons;  // as in PlanOptions
  std::vector<std::string> architectures;
  bool makes_sdist = false;
  bool has_hidden = false;  // as in PublicSettings
  std::vector<std::string> system_packages;
  std::vector<LocalInput> local_inputs;

  // `places` says where each of `local_inputs` is.
  std::vector<recipe::Recipe> load_recipes(const std::vector<fs::path>& places) const;
  // Gives the recipes their pins, and lets them have no others.
  lock::LockPolicy lock_policy() const;

 private:
  std::shared_ptr<const Json> description_;
};

}  // namespace ww::plan
