// Splitting one plan among agents that cannot talk to each other. It depends on nothing but the steps' names
// and edges, so each agent finds the same split.
#pragma once

#include "exec/planner/plan.h"

namespace ww::plan {

struct Shard {
  unsigned number = 1;  // from 1 to `count`
  unsigned count = 1;

  // "2/4".
  static std::optional<Shard> parse(std::string_view text);
};

struct Share {
  std::vector<StepId> goals;
  std::vector<StepId> left_out;  // of every shard, since they need the targets of several
};

Share share_of(const planner::Plan& plan, Shard shard);

}  // namespace ww::plan
