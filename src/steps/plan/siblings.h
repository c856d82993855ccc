// The recipes of a run as providers of each other's requirements.
#pragma once

#include <functional>

#include "formats/wheel/nightly.h"
#include "steps/builder/builder.h"

namespace ww::plan {

class BuilderPlan;

class Siblings {
 public:
  Siblings(planner::Plan& plan, bool awaits) : plan_(plan), awaits_(awaits) {}

  void add(const std::string& recipe, const std::string& project, BuilderPlan& builder);
  // Until `query` is answered, it is not known what the recipe builds.
  void add_undecided(const std::string& recipe, StepId query) { undecided_[recipe] = query; }

  // `version` is the one before the stamp, or empty if only a build can tell.
  void add_nightly(const std::string& project, const std::string& version);
  const ww::wheel::NightlyProjects& nightlies() const { return nightlies_; }

  // Throws planner::Unanswered until it is known what the recipes other than `asker` build.
  void await_undecided(const std::string& asker);
  // The projects that those recipes build.
  std::set<std::string> projects(const std::string& asker) const;
  // The step that gives the project's likeliest wheel for that platform and Python.
  std::optional<StepId> wheel(const std::string& project, const packaging::Platform& wanted,
                              const image::Python& python) const;

  // Runs `plan`, which plans the build of `what`. Throws Fault::input if that is under way, and so needs
  // itself.
  void while_building(const std::string& what, const std::function<void()>& plan);

 private:
  planner::Plan& plan_;
  bool awaits_;
  // By project, and then by recipe, so that the order of the recipes does not decide which one serves.
  std::map<std::string, std::multimap<std::string, BuilderPlan*>> providers_;
  std::map<std::string, StepId> undecided_;
  ww::wheel::NightlyProjects nightlies_;
  std::vector<std::string> under_way_;
};

}  // namespace ww::plan
