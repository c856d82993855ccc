// A request's recipes with their locks, their plan, the cache, and the way to the outside world.
#pragma once

#include <mutex>

#include "base/stop_scope.h"
#include "engine/forecast.h"
#include "pinning/world.h"
#include "plan/make_plan.h"
#include "recipe/recipe.h"
#include "run/request.h"

namespace ww::run {

// Throws Fault::input with every fault of every recipe.
std::vector<recipe::Recipe> load_recipes(const Request& request);

class Workload {
 public:
  // Gives the output of each of these steps of the plan, where it can.
  using RunQueries =
      std::function<std::vector<std::optional<Digest>>(const query::Plan&, const std::vector<StepId>&)>;

  Workload(const Request& request, std::vector<recipe::Recipe> recipes, const Cancellation& cancel);
  Workload(const Workload&) = delete;
  Workload& operator=(const Workload&) = delete;
  // What steps had no time to clean up gets one more second, and is then left to the next run.
  ~Workload() { closing_.emplace(Cancellation::never(), Seconds(0)); }

  const std::vector<recipe::Recipe>& recipes() const { return recipes_; }
  std::vector<engine::RecipeInfo> recipe_infos() const;
  const store::Store& store() const { return store_; }
  fetch::Fetcher& fetcher() { return fetcher_; }
  const pinning::World& world() const { return world_; }
  const source::LocalSources& local_sources() const { return local_sources_; }
  lock::LockFiles& locks() { return locks_; }
  void dispatch_with(query::Dispatch dispatch) { services_.dispatch = std::move(dispatch); }
  // As far as it is known. It refers to this object.
  const query::Plan& plan() const { return plan_; }

  // Answers the plan's queries and plans again, until `run_queries` has nothing new. The queries that are
  // then left are those that failed, or wait on one that did.
  void resolve(const RunQueries& run_queries);
  // Completes the plan as far as the cache allows, and says what a run would do with each step.
  std::vector<engine::Forecast> forecast();

 private:
  void replan();
  sandbox::Executor& executor();

  std::optional<StopScope> closing_;  // first, so that it outlives the store
  std::vector<recipe::Recipe> recipes_;
  lock::LockFiles locks_;
  store::Store store_;
  fetch::Fetcher fetcher_;
  query::Services services_;
  pinning::World world_;
  release::Destination destination_;
  source::LocalSources local_sources_;
  plan::PlanOptions options_;
  query::Plan plan_;

  sandbox::EngineChoice engine_choice_;
  std::mutex executor_mutex_;
  std::unique_ptr<sandbox::Executor> executor_;
  std::optional<Error> no_executor_;
};

inline constexpr const char* default_recipe_name = "wheelworks.yaml";

// A recipe file as it is; a folder's wheelworks.yaml; or else a recipe made on the spot for a project's
// folder or an sdist. The path of one so made names no file, but places its lock: in the folder, or for an
// sdist in the current one. Unless `quiet`, standard error gets the settings that are not honoured.
recipe::RecipeText recipe_for(const fs::path& operand, bool quiet);

}  // namespace ww::run
