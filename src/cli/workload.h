// What a command line asks for: its recipes with their locks, the cache, and the way to the outside world.
#pragma once

#include <mutex>

#include "cli/command.h"
#include "cli/lock_files.h"
#include "fetch/fetcher.h"
#include "plan/planner.h"
#include "sandbox/select.h"

namespace ww::cli {

Operands recipe_operands();
// Those of every command that plans recipes.
std::vector<Option> workload_options();

// Throws Fault::input with every fault of every recipe.
std::vector<recipe::Recipe> load_recipes(const Arguments& arguments);

class Workload {
 public:
  enum class Delivery : std::uint8_t { off, on };
  // Gives the output of each of these steps of the plan, where it can.
  using Oracle =
      std::function<std::vector<std::optional<Digest>>(const plan::Plan&, const std::vector<plan::StepId>&)>;

  Workload(const Arguments& arguments, std::vector<recipe::Recipe> recipes, Delivery delivery,
           const Cancellation& cancel);

  const std::vector<recipe::Recipe>& recipes() const { return recipes_; }
  std::vector<engine::RecipeInfo> recipe_infos() const;
  const store::Store& store() const { return store_; }
  fetch::Fetcher& fetcher() { return fetcher_; }
  const plan::LocalSources& local_sources() const { return local_sources_; }
  LockFiles& locks() { return locks_; }
  void dispatch_with(steps::Dispatch dispatch) { services_.dispatch = std::move(dispatch); }
  // As far as it is known. It refers to this object.
  const plan::Plan& plan() const { return plan_; }

  // Answers the plan's queries and plans again, until the oracle has nothing new. The queries that are then
  // left are those that failed, or wait on one that did.
  void resolve(const Oracle& oracle);

 private:
  void replan();
  sandbox::Executor& executor();

  std::vector<recipe::Recipe> recipes_;
  LockFiles locks_;
  store::Store store_;
  fetch::Fetcher fetcher_;
  steps::Services services_;
  steps::Destination destination_;
  plan::LocalSources local_sources_;
  plan::PlanOptions options_;
  plan::Plan plan_;

  sandbox::EngineChoice engine_choice_;
  std::mutex executor_mutex_;
  std::unique_ptr<sandbox::Executor> executor_;
  std::optional<Error> no_executor_;
};

}  // namespace ww::cli
