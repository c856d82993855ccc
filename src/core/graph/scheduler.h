// Decides what may start next. It is a state machine over integer ids, with no thread, clock or file.
//
// A node is first handed out as unblocked, so that the caller can answer it from a cache without a slot.
// Only a node that the caller then queues competes for the budget.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <set>
#include <vector>

namespace ww::graph {

using NodeId = std::uint32_t;

struct Node {
  std::vector<NodeId> needs;   // all lower than its own id
  std::vector<NodeId> awaits;  // likewise; they must be over, but may fail or never start
  double estimate = 1;         // of its duration, in any one unit
  unsigned cpus = 1;           // 0 if it mostly waits
  std::uint64_t memory = 0;
  bool elastic = true;     // it may use cores that would otherwise idle
  bool elsewhere = false;  // its cpus and memory are another machine's, so it takes only a slot
};

// A node that asks for more than all of it runs alone.
struct Budget {
  unsigned cpus = 1;
  std::uint64_t memory = UINT64_MAX;
  unsigned waiters = 8;  // how many nodes without cpus may run at once
  unsigned slots = 0;    // how many may run elsewhere at once
};

struct Start {
  NodeId node = 0;
  unsigned jobs = 1;  // how many cores it may keep busy
};

class Scheduler {
 public:
  Scheduler(std::vector<Node> nodes, Budget budget);

  // A node whose needs have all succeeded. The caller must queue() or finish() it, now or later.
  std::optional<NodeId> next_unblocked();
  void queue(NodeId node);
  // The queued node with the longest path still ahead of it, if the budget has room for it.
  // Smaller nodes do not slip past it, since they would delay the critical path.
  std::optional<Start> next_start();
  // What needs a node that did not succeed is never unblocked.
  void finish(NodeId node, bool succeeded);

 private:
  struct State {
    std::vector<NodeId> dependents;
    std::vector<NodeId> awaited_by;
    std::size_t unmet_needs = 0;
    bool is_over = false;
    double path_ahead = 0;
    unsigned jobs = 0;  // not 0 while it runs
  };
  // Ordered by the negated path ahead, so the longest comes first.
  using Queue = std::set<std::pair<double, NodeId>>;

  void conclude(NodeId node, bool succeeded);
  bool fits(const Node& node) const;
  unsigned jobs_for(const Node& node) const;

  std::vector<Node> nodes_;
  Budget budget_;
  std::vector<State> states_;
  std::deque<NodeId> unblocked_;
  Queue computing_;
  Queue waiting_;
  Queue leaving_;
  Budget used_{.cpus = 0, .memory = 0, .waiters = 0};
  unsigned cpus_wanted_ = 0;  // by queued and running nodes
  unsigned jobs_granted_ = 0;
};

}  // namespace ww::graph
