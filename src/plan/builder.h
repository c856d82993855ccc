// Adds one recipe's steps to the graph, and answers its questions from the lock.
//
// Planning runs nothing. Where the lock has no answer, the plan gets a query step in its place. The run
// then runs the queries, writes their answers into the lock and plans again, until none is left.
#pragma once

#include "plan/plan.h"
#include "steps/services.h"

namespace ww::plan {

// Either the lock's entry, or the step that is to find it.
struct Pin {
  const recipe::LockEntry* entry = nullptr;
  StepId query{};  // when there is no entry: let it stand in for the steps that cannot be planned yet
};

class Builder {
 public:
  // Its output must come from steps::answer().
  using MakeQuery = std::function<engine::Step()>;
  using Preset = std::function<const recipe::LockEntry*()>;

  Builder(Plan& plan, const steps::Services& services, std::string recipe, const Answers& answers)
      : plan_(plan), services_(services), recipe_(std::move(recipe)), answers_(answers) {}

  const steps::Services& services() const { return services_; }
  // Names a step "<recipe>/<target>/<name>", or "<recipe>/<name>" without a target.
  engine::StepInfo info(const std::string& target, const std::string& name, std::string title) const;

  // A step with the name and the work of an earlier one is not added again. One with only its name is
  // renamed.
  StepId add(engine::Step step);

  // The entry `name`, if the lock has it for the same `asked`; or else the preset, if that is for the same
  // `asked`; or else a query.
  Pin pin(const std::string& name, const std::vector<std::string>& asked, const MakeQuery& make_query,
          const Preset& preset = {});
  Pin pin(const std::string& name, const std::vector<std::string>& asked, const MakeQuery& make_query,
          const recipe::LockEntry* preset);
  // For an answer that no lock can hold, such as one about a local folder. It is asked in every run.
  Pin ask(const std::string& name, const MakeQuery& make_query);
  // The lock's entry, whatever was asked for it.
  const recipe::LockEntry* previous(const std::string& name) const;

  // The entries that pin() has returned so far.
  const recipe::Lock& pinned() const { return plan_.pinned[recipe_]; }
  // Lets --locked pass without this entry, which earlier releases did not write. What the lock or the program
  // does pin must decide it.
  void excuse(const std::string& entry) { plan_.excused.insert(entry); }

  const engine::StepInfo& info_of(StepId step) const { return plan_.graph[index_of(step)].info; }

  void mark_product(StepId step) { plan_.products.push_back(step); }
  void mark_indivisible(StepId step) { plan_.indivisible.push_back(step); }

 private:
  Pin add_query(Query query, const MakeQuery& make_query);

  Plan& plan_;
  const steps::Services& services_;
  std::string recipe_;
  const Answers& answers_;
};

}  // namespace ww::plan
