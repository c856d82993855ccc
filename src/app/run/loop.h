// The one loop of a run: plan, run some steps, learn from how they ended, and plan again if that was news.
//
// The recipes never change. Each plan is made from a fresh copy of them, with what has been learned applied.
#pragma once

#include "app/run/request.h"
#include "core/engine/engine.h"
#include "exec/planner/plan.h"

namespace ww::run {

class Loop {
 public:
  // A round runs the steps of one stage. News leads back to the first stage, and no news on to the next.
  enum class Stage : std::uint8_t {
    releases,  // fetches the sdists that hold the settings of `pypi:` operands and of a collection's packages
    queries,   // runs the steps whose answers the planner waits for
    siblings,  // stops waiting for the wheel of a recipe whose source could not be read
    unpublished,  // runs the goals but for publishing, if a failure may yet change the wheels
    goals,        // runs what the command is for
  };

  // How one call of run() goes.
  struct Driver {
    Stage last = Stage::goals;
    std::function<engine::Outcomes(const std::vector<StepId>&)> run_steps;
    std::function<std::vector<StepId>()> goals;  // called for each new plan, since ids do not last
    std::function<void(const std::string&)> note;
  };

  using MakePlan = std::function<planner::Plan(const std::vector<recipe::Recipe>&, bool awaits_siblings)>;

  // Makes the first plan. The loop refers to all its arguments but `make_plan`.
  Loop(const Request& request, const std::vector<recipe::Recipe>& recipes, lock::LockFiles& locks,
       const store::Store& store, const Cancellation& cancel, MakePlan make_plan);

  // Goes round until the last stage brings no news, and returns the outcomes of that round. The queries that
  // the plan then still has are those that failed, or wait on one that did.
  engine::Outcomes run(const Driver& driver);

  // The latest plan, and the recipes that it was made from. Both are replaced by the next plan.
  const planner::Plan& plan() const { return plan_; }
  const std::vector<recipe::Recipe>& recipes() const { return planned_recipes_; }

 private:
  // What the run has learned, besides the answers and the added packages, which its locks hold.
  struct Learned {
    std::map<std::string, recipe::Recipe> releases;                        // their true recipes, by name
    std::map<std::string, std::map<std::string, recipe::Member>> members;  // by recipe
    std::map<std::string, std::vector<engine::Need>>
        guesses;  // by step, in the order in which they were made
    bool awaits_siblings = true;
  };

  void make_plan();
  std::vector<recipe::Recipe> recipes_as_learned();
  bool is_unread_release(const std::string& recipe) const;
  std::vector<StepId> steps_of(Stage stage, const Driver& driver) const;
  std::vector<planner::Query> ready_queries() const;

  // Each of these returns whether it has learned anything.
  bool learn(Stage stage, const std::vector<StepId>& steps, const engine::Outcomes& outcomes);
  bool learn_releases(const std::vector<StepId>& fetches, const engine::Outcomes& outcomes);
  bool learn_members(const engine::Outcomes& outcomes);
  bool learn_answers(const engine::Outcomes& outcomes);
  bool learn_needs(const engine::Outcomes& outcomes, const Driver& driver);
  void weigh_guess(const engine::StepInfo& step, const engine::Need& guess);

  const Request& request_;
  const std::vector<recipe::Recipe>& recipes_;
  lock::LockFiles& locks_;
  const store::Store& store_;
  const Cancellation& cancel_;
  MakePlan make_plan_;
  std::map<std::string, std::string> releases_;  // the requirement of each `pypi:` operand, by recipe
  Learned learned_;
  std::vector<recipe::Recipe> planned_recipes_;
  planner::Plan plan_;
};

}  // namespace ww::run
