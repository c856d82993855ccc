// How planning deals with an answer that is not known yet.
//
// Code asks the Planner as if every answer were at hand. Where one is not, the Planner adds a query to the
// plan and throws Unanswered. The code that owes its caller a step catches that, and gives the query as a
// placeholder. What needs the placeholder is planned again once the query has run, and is shown as blocked if
// the query fails.
#pragma once

#include <exception>
#include <optional>

#include "exec/planner/plan.h"

namespace ww::planner {

struct Unanswered : std::exception {
  explicit Unanswered(StepId step) : query(step) {}
  const char* what() const noexcept override { return "the plan used an answer that is not known yet"; }

  StepId query;
};

// Runs `plan`, and returns the query at which it stopped, if any.
template <class Function>
std::optional<StepId> pending_query(const Function& plan) try {
  plan();
  return std::nullopt;
} catch (const Unanswered& unanswered) {
  return unanswered.query;
}

// Returns the step that `plan` returns, or else the query at which it stopped.
template <class Function>
StepId step_or_placeholder(const Function& plan) try {
  return plan();
} catch (const Unanswered& unanswered) {
  return unanswered.query;
}

// Calls `plan` for every item before it throws Unanswered, so that their queries all run in one round.
template <class Range, class Function>
void plan_each(Range& items, const Function& plan) {
  std::optional<StepId> first;
  for (auto& item : items) {
    const std::optional<StepId> query = pending_query([&] { plan(item); });
    if (!first) first = query;
  }
  if (first) throw Unanswered(*first);
}

}  // namespace ww::planner
