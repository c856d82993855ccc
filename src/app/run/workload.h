// A request's recipes with their locks, their plan, the cache, and the way to the outside world.
#pragma once

#include <mutex>

#include "app/run/recipes.h"
#include "core/base/stop_scope.h"
#include "core/engine/forecast.h"
#include "exec/downloads/world.h"
#include "model/catalog/additions.h"
#include "model/recipe/recipe.h"
#include "steps/plan/make_plan.h"

namespace ww::run {

class Workload {
 public:
  // Gives the output of each of these steps of the plan, where it can.
  using RunQueries =
      std::function<std::vector<std::optional<Digest>>(const planner::Plan&, const std::vector<StepId>&)>;

  Workload(const Request& request, std::vector<recipe::Recipe> recipes, const Cancellation& cancel);
  Workload(const Workload&) = delete;
  Workload& operator=(const Workload&) = delete;
  // What steps had no time to clean up gets one more second, and is then left to the next run.
  ~Workload() { closing_.emplace(Cancellation::never(), Seconds(0)); }

  const std::vector<recipe::Recipe>& recipes() const { return recipes_; }
  std::vector<engine::RecipeInfo> recipe_infos() const { return infos_of(recipes_); }
  const store::Store& store() const { return store_; }
  fetch::Fetcher& fetcher() { return fetcher_; }
  const downloads::World& world() const { return world_; }
  const source::LocalSources& local_sources() const { return local_sources_; }
  lock::LockFiles& locks() { return locks_; }
  release::Destination& destination() { return destination_; }
  void dispatch_with(planner::Dispatch dispatch) { services_.dispatch = std::move(dispatch); }
  // As far as it is known. It refers to this object.
  const planner::Plan& plan() const { return plan_; }
  // All its steps, or those of --only. Throws Fault::input if that or --rerun names none.
  std::vector<StepId> goals() const;

  // Answers the plan's queries and plans again, until `run_queries` has nothing new. The queries that are
  // then left are those that failed, or wait on one that did.
  void resolve(const RunQueries& run_queries);
  // Once resolve() has left a recipe's source unread, lets the others go on without its wheel. Returns
  // whether any had waited.
  bool stop_awaiting_siblings();
  // Gives the recipe this package, also in its lock. Nothing if it had it.
  std::optional<catalog::Package> add_package(const std::string& recipe, const catalog::Lack& lack);
  // Undoes that.
  void drop_package(const std::string& recipe, const catalog::Lack& lack);
  // Completes the plan as far as the cache allows, and says what a run would do with each step.
  std::vector<engine::Forecast> forecast();
  // All ids of steps then mean nothing.
  void replan();

 private:
  void read_releases(const RunQueries& run_queries);
  void apply_additions(recipe::Recipe& recipe);
  sandbox::Executor& executor();

  std::optional<StopScope> closing_;  // first, so that it outlives the store
  std::vector<recipe::Recipe> recipes_;
  const Request& request_;
  std::map<std::string, std::string> unread_releases_;  // requirements, by recipe
  lock::LockFiles locks_;
  store::Store store_;
  fetch::Fetcher fetcher_;
  planner::Services services_;
  downloads::World world_;
  release::Destination destination_;
  source::LocalSources local_sources_;
  plan::PlanOptions options_;
  planner::Plan plan_;
  std::set<std::string> seen_;  // the names of --only and --rerun that some plan has had

  sandbox::EngineChoice engine_choice_;
  std::mutex executor_mutex_;
  std::unique_ptr<sandbox::Executor> executor_;
  std::optional<Error> no_executor_;
};

}  // namespace ww::run
