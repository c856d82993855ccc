// Plans the recipe's own `steps`.
#pragma once

#include "steps/plan/make_plan.h"
#include "steps/system/libraries.h"

namespace ww::plan {

class UserSteps {
 public:
  // `wheels` gives the step that holds all tested wheels, and is called only if one is needed.
  UserSteps(const PlanOptions& options, const source::PlannedSource& main, std::function<StepId()> wheels)
      : options_(options), main_(main), wheels_(std::move(wheels)) {}

  // Call it after the steps that it needs, and once for each builder that it runs in.
  void add(const recipe::Step& step, const system::BuildSystem& system);
  std::vector<StepId> all() const;

 private:
  struct Instance {
    const builder::Builder* builder = nullptr;
    std::string python;  // its tag; empty if the step is not for each Python
    std::string target;
    StepId id{};
  };

  void add_instance(const recipe::Step& step, const system::BuildSystem& system, const image::Python* python);
  void mount_need(script::ScriptStep& script, const std::string& need, const Instance& own);

  const PlanOptions& options_;
  const source::PlannedSource& main_;
  std::function<StepId()> wheels_;
  std::map<std::string, std::vector<Instance>> instances_;  // by name
  std::vector<StepId> exports_;
};

}  // namespace ww::plan
