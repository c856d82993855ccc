#include "core/graph/scheduler.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <map>
#include <random>

namespace ww::graph {
namespace {

// A random graph, played through with a clock of its own.
class Simulation {
 public:
  explicit Simulation(unsigned seed) : random_(seed) {
    budget_ = {.cpus = 1 + below(6), .memory = 100, .waiters = 1 + below(3)};
    for (NodeId id = 0, count = 1 + below(60); id < count; ++id) {
      Node node{.estimate = 1.0 + below(20),
                .cpus = below(4) == 0 ? below(9) : 1,
                .memory = below(3) == 0 ? below(130) : 0,
                .elastic = below(4) != 0};
      for (NodeId earlier = 0; earlier < id; ++earlier) {
        if (below(id) < 2) node.needs.push_back(earlier);
      }
      nodes_.push_back(node);
      fails_.push_back(below(12) == 0);
      cached_.push_back(below(4) == 0);
    }
  }

  void play() {
    Scheduler scheduler(nodes_, budget_);
    while (true) {
      while (const auto node = scheduler.next_unblocked()) unblock(scheduler, *node);
      while (const auto next = scheduler.next_start()) start(*next);
      check_nothing_idles();
      if (running_.empty()) break;
      const auto first = std::min_element(running_.begin(), running_.end(),
                                          [](auto a, auto b) { return a.second < b.second; });
      const NodeId node = first->first;
      now_ = first->second;
      running_.erase(first);
      if (!fails_[node]) succeeded_.insert(node);
      scheduler.finish(node, !fails_[node]);
    }
    for (NodeId id = 0; id < nodes_.size(); ++id) CHECK(unblocked_.contains(id) == has_all_needs(id));
  }

 private:
  unsigned below(unsigned limit) { return static_cast<unsigned>(random_() % limit); }

  bool has_all_needs(NodeId id) const {
    return std::all_of(nodes_[id].needs.begin(), nodes_[id].needs.end(),
                       [&](NodeId need) { return succeeded_.contains(need); });
  }

  void unblock(Scheduler& scheduler, NodeId node) {
    CHECK(has_all_needs(node));
    CHECK(unblocked_.insert(node).second);
    if (cached_[node]) {
      succeeded_.insert(node);
      scheduler.finish(node, true);
    } else {
      queued_.insert(node);
      scheduler.queue(node);
    }
  }

  double path_ahead(NodeId id) const {
    std::vector<double> ahead(nodes_.size());
    for (std::size_t each = nodes_.size(); each-- > 0;) {
      ahead[each] += nodes_[each].estimate;
      for (const NodeId need : nodes_[each].needs) ahead[need] = std::max(ahead[need], ahead[each]);
    }
    return ahead[id];
  }

  Budget in_use(std::optional<NodeId> and_also = {}) const {
    Budget used{.cpus = 0, .memory = 0, .waiters = 0};
    std::map<NodeId, double> all = running_;
    if (and_also) all[*and_also] = 0;
    for (const auto& [id, end] : all) {
      used.cpus += std::min(nodes_[id].cpus, budget_.cpus);
      used.memory += std::min(nodes_[id].memory, budget_.memory);
      used.waiters += nodes_[id].cpus == 0 ? 1 : 0;
    }
    return used;
  }

  bool is_within(const Budget& used) const {
    return used.cpus <= budget_.cpus && used.memory <= budget_.memory && used.waiters <= budget_.waiters;
  }

  bool is_first_of_its_kind(NodeId id) const {
    return std::none_of(queued_.begin(), queued_.end(), [&](NodeId other) {
      return (nodes_[other].cpus == 0) == (nodes_[id].cpus == 0) &&
             std::pair(-path_ahead(other), other) < std::pair(-path_ahead(id), id);
    });
  }

  void start(const Start& next) {
    const Node& node = nodes_[next.node];
    CHECK(queued_.erase(next.node) == 1);
    CHECK(is_first_of_its_kind(next.node));
    running_[next.node] = now_ + 1 + below(20);
    CHECK(is_within(in_use()));
    const unsigned own = std::clamp(node.cpus, 1U, budget_.cpus);
    CHECK(next.jobs >= own);
    CHECK(next.jobs <= (node.elastic ? budget_.cpus : own));
  }

  void check_nothing_idles() const {
    for (const NodeId id : queued_) CHECK_FALSE((is_first_of_its_kind(id) && is_within(in_use(id))));
    if (running_.empty()) CHECK(queued_.empty());
  }

  std::mt19937 random_;
  Budget budget_;
  std::vector<Node> nodes_;
  std::vector<bool> fails_;
  std::vector<bool> cached_;
  std::set<NodeId> unblocked_;
  std::set<NodeId> queued_;
  std::set<NodeId> succeeded_;
  std::map<NodeId, double> running_;  // -> when it ends
  double now_ = 0;
};

std::vector<unsigned> jobs_of_first_starts(std::size_t count, unsigned cores) {
  Scheduler scheduler(std::vector<Node>(count), {.cpus = cores});
  while (const auto node = scheduler.next_unblocked()) scheduler.queue(*node);
  std::vector<unsigned> jobs;
  while (const auto start = scheduler.next_start()) jobs.push_back(start->jobs);
  return jobs;
}

TEST_CASE(
    "on random graphs: needs first, longest path first, within the budget, and a failure blocks only what "
    "needs it") {
  for (unsigned seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    Simulation(seed).play();
  }
}

TEST_CASE("the cores are shared among the nodes that want them") {
  CHECK(jobs_of_first_starts(1, 16) == std::vector<unsigned>{16});
  CHECK(jobs_of_first_starts(3, 16) == std::vector<unsigned>{6, 6, 6});
  CHECK(jobs_of_first_starts(9, 4) == std::vector<unsigned>{1, 1, 1, 1});
}

TEST_CASE("nodes that arrive one by one do not swamp the machine") {
  Scheduler scheduler(std::vector<Node>(16), {.cpus = 16});
  unsigned total = 0;
  while (const auto node = scheduler.next_unblocked()) {
    scheduler.queue(*node);
    total += scheduler.next_start().value_or(Start{.jobs = 1000}).jobs;
  }
  CHECK(total < 3 * 16);
}

TEST_CASE("what runs elsewhere takes a slot, keeps its cpus, and leaves this machine's free") {
  const Node away{.cpus = 16, .memory = 500, .elsewhere = true};
  Scheduler scheduler({away, away, away, {.memory = 100}}, {.cpus = 1, .memory = 100, .slots = 2});
  while (const auto node = scheduler.next_unblocked()) scheduler.queue(*node);
  std::map<NodeId, unsigned> jobs;
  while (const auto start = scheduler.next_start()) jobs[start->node] = start->jobs;
  CHECK(jobs == std::map<NodeId, unsigned>{{0, 16}, {1, 16}, {3, 1}});
  scheduler.finish(0, true);
  CHECK(scheduler.next_start().value_or(Start{}).node == 2);
}

}  // namespace
}  // namespace ww::graph
