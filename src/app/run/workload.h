// A Workload owns what a request's plans are made from and refer to: the recipes, their locks, the cache and
// the way to the outside world.
#pragma once

#include <mutex>

#include "app/run/loop.h"
#include "app/run/recipes.h"
#include "core/base/stop_scope.h"
#include "core/engine/forecast.h"
#include "exec/downloads/world.h"
#include "model/recipe/recipe.h"
#include "steps/plan/make_plan.h"

namespace ww::run {

class Workload {
 public:
  Workload(const Request& request, std::vector<recipe::Recipe> recipes, const Cancellation& cancel);
  Workload(const Workload&) = delete;
  Workload& operator=(const Workload&) = delete;
  // What steps had no time to clean up gets one more second, and is then left to the next run.
  ~Workload() { closing_.emplace(Cancellation::never(), Seconds(0)); }

  Loop& loop() { return loop_; }
  // With what the run has learned so far. The next plan replaces them.
  const std::vector<recipe::Recipe>& recipes() const { return loop_.recipes(); }
  std::vector<engine::RecipeInfo> recipe_infos() const { return infos_of(recipes()); }
  const store::Store& store() const { return store_; }
  fetch::Fetcher& fetcher() { return fetcher_; }
  const downloads::World& world() const { return world_; }
  const source::LocalSources& local_sources() const { return local_sources_; }
  lock::LockFiles& locks() { return locks_; }
  release::Destination& destination() { return destination_; }
  void dispatch_with(script::Dispatch dispatch) { services_.dispatch = std::move(dispatch); }
  void attest_with(release::Attest attest) { attest_ = std::move(attest); }
  const plan::PlanOptions& options() const { return options_; }
  // What --compare has found, for when the steps have ended.
  const std::optional<wheel::Comparison>& comparison() const { return comparison_; }
  // The plan as far as it is known. It refers to this object.
  const planner::Plan& plan() const { return loop_.plan(); }
  // All steps of the plan, or those of --only. Throws Fault::input if that or --rerun names none.
  std::vector<StepId> goals() const;

  // Completes the plan as far as the cache allows, and says what a run would do with each step.
  std::vector<engine::Forecast> forecast();

 private:
  planner::Plan make_plan(const std::vector<recipe::Recipe>& recipes, bool awaits_siblings);
  sandbox::Executor& executor();
  std::optional<release::Comparing> comparing();

  std::optional<StopScope> closing_;  // first, so that it outlives the store
  const std::vector<recipe::Recipe> recipes_;
  const Request& request_;
  lock::LockFiles locks_;
  store::Store store_;
  fetch::Fetcher fetcher_;
  script::Services services_;
  downloads::World world_;
  release::Destination destination_;
  source::LocalSources local_sources_;
  release::Attest attest_;
  std::mutex comparison_mutex_;
  std::optional<wheel::Comparison> comparison_;
  plan::PlanOptions options_;
  std::set<std::string> seen_;  // the names of --only and --rerun that some plan has had

  std::mutex executor_mutex_;
  std::unique_ptr<sandbox::Executor> executor_;
  std::optional<Error> no_executor_;

  Loop loop_;  // last, since it makes the first plan from all of the above
};

}  // namespace ww::run
