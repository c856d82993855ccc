// A Pass is one trip through a graph. Its own thread answers steps from the cache; each other step gets a
// thread.
#pragma once

#include <condition_variable>
#include <thread>

#include "core/engine/engine.h"
#include "core/engine/manifest.h"

namespace ww::engine {

class Engine::Pass {
 public:
  // `steps` must hold all that they need. With `may_repeat`, a step that meets a damaged cache entry is left
  // unreported for another pass.
  Pass(Engine& engine, const Graph& graph, const std::vector<StepId>& steps, bool may_repeat);

  Outcomes run();
  bool met_damage() const { return met_damage_; }

 private:
  using NodeId = graph::NodeId;

  const Step& step_of(NodeId node) const { return graph_[index_of(steps_[node])]; }
  std::vector<graph::Node> make_nodes() const;
  bool is_skipped(const Step& step) const;
  void consider(NodeId node);
  std::optional<Digest> known_output(const Step& step, const Digest& key) const;
  void start(graph::Start start);
  void collect_one();
  void settle(NodeId node, const Outcome& outcome, bool is_news);

  Engine& engine_;
  const Graph& graph_;
  const std::vector<StepId>& steps_;  // by NodeId
  bool may_repeat_;
  bool met_damage_ = false;
  graph::Scheduler scheduler_;
  Outcomes outcomes_;
  UndatedKeys undated_keys_;
  std::map<NodeId, Manifest> manifests_;  // of queued and running steps
  // Steps that wait, without a slot, for another with the same key.
  std::map<Digest, std::vector<NodeId>> twins_;

  std::mutex mutex_;
  std::condition_variable arrival_;
  std::deque<std::pair<NodeId, Outcome>> arrived_;
  std::map<NodeId, std::jthread> threads_;  // last, so that they are joined first
};

}  // namespace ww::engine
