// The recipes of a run as providers of each other's requirements.
#pragma once

#include <functional>

#include "formats/wheel/nightly.h"
#include "steps/image/step_factory.h"

namespace ww::plan {

class OnImage;

class Siblings {
 public:
  Siblings(planner::Plan& plan, bool awaits) : plan_(plan), awaits_(awaits) {}

  void add(const std::string& recipe, const std::string& project, OnImage& builder);
  // Until `query` is answered, it is not known what the recipe builds.
  void add_undecided(const std::string& recipe, StepId query) { undecided_[recipe] = query; }

  // `version` is the one before the stamp, or empty if only a build can tell.
  void add_nightly(const std::string& project, const std::string& version);
  const ww::wheel::NightlyProjects& nightlies() const { return nightlies_; }

  // Each leaves out the asking recipe's own.
  std::optional<StepId> undecided(const std::string& asker);
  std::set<std::string> projects(const std::string& asker) const;
  std::optional<StepId> wheel(const std::string& project, const image::StepFactory& asker,
                              const image::Python& python) const;

  // Runs `plan`, which plans the build of `what`. Throws Fault::input if that is under way, and so needs
  // itself.
  void while_building(const std::string& what, const std::function<void()>& plan);

 private:
  struct Provider {
    std::string recipe;
    OnImage* builder = nullptr;
  };

  planner::Plan& plan_;
  bool awaits_;
  std::multimap<std::string, Provider> providers_;  // by project
  std::map<std::string, StepId> undecided_;
  ww::wheel::NightlyProjects nightlies_;
  std::vector<std::string> under_way_;
};

}  // namespace ww::plan
