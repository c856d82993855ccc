#include "core/graph/scheduler.h"

#include <algorithm>
#include <utility>

namespace ww::graph {

Scheduler::Scheduler(std::vector<Node> nodes, Budget budget)
    : nodes_(std::move(nodes)), budget_(budget), states_(nodes_.size()) {
  for (NodeId id = 0; id < nodes_.size(); ++id) {
    Node& node = nodes_[id];
    if (!node.elsewhere) {
      node.cpus = std::min(node.cpus, budget_.cpus);
      node.memory = std::min(node.memory, budget_.memory);
    }
    states_[id].unmet_needs = node.needs.size() + node.awaits.size();
    for (const NodeId need : node.needs) states_[need].dependents.push_back(id);
    for (const NodeId other : node.awaits) states_[other].awaited_by.push_back(id);
    if (states_[id].unmet_needs == 0) unblocked_.push_back(id);
  }
  for (std::size_t id = nodes_.size(); id-- > 0;) {
    double longest = 0;
    for (const NodeId next : states_[id].dependents) longest = std::max(longest, states_[next].path_ahead);
    states_[id].path_ahead = nodes_[id].estimate + longest;
  }
}

std::optional<NodeId> Scheduler::next_unblocked() {
  if (unblocked_.empty()) return std::nullopt;
  const NodeId node = unblocked_.front();
  unblocked_.pop_front();
  return node;
}

void Scheduler::queue(NodeId node) {
  if (nodes_[node].elsewhere) {
    leaving_.emplace(-states_[node].path_ahead, node);
    return;
  }
  (nodes_[node].cpus == 0 ? waiting_ : computing_).emplace(-states_[node].path_ahead, node);
  cpus_wanted_ += nodes_[node].cpus;
}

bool Scheduler::fits(const Node& node) const {
  if (node.memory > budget_.memory - used_.memory) return false;
  return node.cpus == 0 ? used_.waiters < budget_.waiters : node.cpus <= budget_.cpus - used_.cpus;
}

// A node's share of the cores, among all that want some now. A grant cannot be taken back when others
// arrive later, so the sum is held near twice the cores: enough to fill the gaps of serial phases.
unsigned Scheduler::jobs_for(const Node& node) const {
  if (node.cpus == 0 || !node.elastic) return std::max(node.cpus, 1U);
  const unsigned share = ((budget_.cpus * node.cpus) + cpus_wanted_ - 1) / cpus_wanted_;
  const unsigned spare = (2 * budget_.cpus) - std::min(2 * budget_.cpus, jobs_granted_);
  return std::max(node.cpus, std::min(share, spare));
}

std::optional<Start> Scheduler::next_start() {
  if (!leaving_.empty() && used_.slots < budget_.slots) {
    const NodeId id = leaving_.extract(leaving_.begin()).value().second;
    ++used_.slots;
    states_[id].jobs = std::max(nodes_[id].cpus, 1U);
    return Start{.node = id, .jobs = states_[id].jobs};
  }
  for (Queue* queue : {&waiting_, &computing_}) {
    if (queue->empty() || !fits(nodes_[queue->begin()->second])) continue;
    const NodeId id = queue->extract(queue->begin()).value().second;
    const Node& node = nodes_[id];
    const unsigned jobs = states_[id].jobs = jobs_for(node);
    used_.cpus += node.cpus;
    used_.memory += node.memory;
    if (node.cpus == 0) {
      ++used_.waiters;
    } else {
      jobs_granted_ += jobs;
    }
    return Start{.node = id, .jobs = jobs};
  }
  return std::nullopt;
}

void Scheduler::finish(NodeId node, bool succeeded) {
  State& state = states_[node];
  if (state.jobs != 0 && nodes_[node].elsewhere) {
    --used_.slots;
  } else if (state.jobs != 0) {
    const unsigned cpus = nodes_[node].cpus;
    used_.cpus -= cpus;
    used_.memory -= nodes_[node].memory;
    cpus_wanted_ -= cpus;
    if (cpus == 0) {
      --used_.waiters;
    } else {
      jobs_granted_ -= state.jobs;
    }
  }
  state.jobs = 0;
  conclude(node, succeeded);
}

void Scheduler::conclude(NodeId node, bool succeeded) {
  const auto release = [&](const std::vector<NodeId>& waiting) {
    for (const NodeId each : waiting) {
      if (--states_[each].unmet_needs == 0) unblocked_.push_back(each);
    }
  };
  if (succeeded) release(states_[node].dependents);
  // What needs a failed node will never start, so that is over too.
  for (std::vector<NodeId> over{node}; !over.empty();) {
    State& state = states_[over.back()];
    over.pop_back();
    if (std::exchange(state.is_over, true)) continue;
    release(state.awaited_by);
    if (!succeeded) over.insert(over.end(), state.dependents.begin(), state.dependents.end());
  }
}

}  // namespace ww::graph
