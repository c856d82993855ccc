// A Pass is one trip through a graph. Its own thread answers steps from the cache; each other step gets a
// thread.
#include <algorithm>
#include <condition_variable>
#include <thread>

#include "core/engine/engine.h"
#include "core/engine/manifest.h"
#include "core/store/results.h"
#include "core/store/trim.h"

namespace ww::engine {
namespace {

bool lets_dependents_go_on(Status status) {
  return status == Status::ok || status == Status::ignored || status == Status::skipped;
}

}  // namespace

class Engine::Pass {
 public:
  // `steps` must hold all that they need. With `may_repeat`, a step that meets a damaged cache entry is left
  // unreported for another pass.
  Pass(Engine& engine, const Graph& graph, const std::vector<StepId>& steps, bool may_repeat)
      : engine_(engine),
        graph_(graph),
        steps_(steps),
        may_repeat_(may_repeat),
        scheduler_(make_nodes(), engine.settings_.budget),
        outcomes_(graph.size()) {}

  Outcomes run() {
    const auto going_on = [&] { return !engine_.cancel_.requested(); };
    while (true) {
      // All cache hits are taken first, so that the scheduler chooses among everything that can start.
      while (const std::optional<NodeId> node = going_on() ? scheduler_.next_unblocked() : std::nullopt)
        consider(*node);
      while (const std::optional<graph::Start> next = going_on() ? scheduler_.next_start() : std::nullopt)
        start(*next);
      if (threads_.empty()) return std::move(outcomes_);
      collect_one();
    }
  }

  bool met_damage() const { return met_damage_; }

 private:
  using NodeId = graph::NodeId;

  const Step& step_of(NodeId node) const { return graph_[index_of(steps_[node])]; }

  std::vector<graph::Node> make_nodes() const {
    std::vector<NodeId> node_of(graph_.size());
    std::vector<graph::Node> nodes;
    for (const StepId id : steps_) {
      const Step& step = graph_[index_of(id)];
      node_of[index_of(id)] = static_cast<NodeId>(nodes.size());
      graph::Node& node = nodes.emplace_back(graph::Node{.cpus = step.traits.only_waits ? 0 : step.cpus,
                                                         .memory = step.memory,
                                                         .elastic = step.elastic,
                                                         .elsewhere = engine_.worker_.runs_elsewhere(step)});
      for (const StepId need : step.needs()) node.needs.push_back(node_of[index_of(need)]);
      for (const StepId other : step.awaits) {
        if (std::ranges::binary_search(steps_, other)) node.awaits.push_back(node_of[index_of(other)]);
      }
      const JournalEntry* past = engine_.journal_.find(step.info);
      if (past != nullptr && past->seconds > 0) node.estimate = past->seconds;
    }
    return nodes;
  }

  bool is_skipped(const Step& step) const {
    return step.skip || std::ranges::any_of(step.needs(), [&](StepId need) {
             return !output_of(outcomes_, need) && step.is_skipped_with(need);
           });
  }

  void consider(NodeId node) {
    const Step& step = step_of(node);
    const auto earlier = engine_.finished_.find(step.info.name);
    const bool came_before = earlier != engine_.finished_.end();
    if (is_skipped(step)) {
      settle(node, {.status = Status::skipped}, !came_before);
      return;
    }
    Manifest manifest = manifest_of(step, [&](StepId input) { return output_of(outcomes_, input); });
    const Digest key = manifest.key();
    // A step that did not succeed gets another chance, since what it awaits may have ended better this time.
    const bool may_reconsider = came_before && earlier->second.status != Status::ok && !step.awaits.empty();
    if (came_before && earlier->second.key == key && !may_reconsider) {
      const std::optional<Digest>& output = earlier->second.output;
      if (!output || engine_.store_.has_tree(*output)) {
        settle(node, earlier->second, false);
        return;
      }
    }
    if (const std::optional<Digest> output = known_output(step, key)) {
      settle(node, {.key = key, .output = output}, true);
      return;
    }
    if (step.traits.reuse != Reuse::never) {
      const auto [twins, is_first] = twins_.try_emplace(key);
      if (!is_first) {
        twins->second.push_back(node);
        return;
      }
    }
    manifests_[node] = std::move(manifest);
    scheduler_.queue(node);
  }

  std::optional<Digest> known_output(const Step& step, const Digest& key) const {
    if (step.traits.reuse == Reuse::never) return std::nullopt;
    const auto made = engine_.made_this_run_.find(key);
    if (made != engine_.made_this_run_.end() && engine_.store_.has_tree(made->second)) return made->second;
    if (!may_read_cache(step, engine_.worker_.cache_use())) return std::nullopt;
    return store::find_result(engine_.store_, key);
  }

  void start(graph::Start start) {
    const Manifest& manifest = manifests_.at(start.node);
    Statuses watched;
    for (const StepId id : step_of(start.node).watches)
      watched[graph_[index_of(id)].info.name] = outcomes_[index_of(id)].value_or(Outcome{}).status;
    for (const StepId id : step_of(start.node).awaits) {
      if (!std::ranges::binary_search(steps_, id)) continue;
      watched[graph_[index_of(id)].info.name] =
          outcomes_[index_of(id)].value_or(Outcome{.status = Status::blocked}).status;
    }
    threads_[start.node] = std::jthread([this, start, &manifest, watched] {
      Outcome outcome = engine_.worker_.run(
          {.step = step_of(start.node), .manifest = manifest, .jobs = start.jobs, .watched = watched});
      const std::scoped_lock guard(mutex_);
      arrived_.emplace_back(start.node, std::move(outcome));
      arrival_.notify_one();
    });
  }

  void collect_one() {
    std::unique_lock guard(mutex_);
    arrival_.wait(guard, [&] { return !arrived_.empty(); });
    const auto [node, outcome] = std::move(arrived_.front());
    arrived_.pop_front();
    guard.unlock();
    threads_.erase(node);
    const Digest key = manifests_.extract(node).mapped().key();

    if (may_repeat_ && outcome.failure && outcome.failure->fault == Fault::damaged_cache) {
      met_damage_ = true;
      scheduler_.finish(node, false);
    } else {
      settle(node, outcome, true);
    }
    if (step_of(node).traits.reuse == Reuse::never) return;
    // A step that found more settings is recorded under its new key, so that its twins run and find them too.
    if (outcome.status == Status::ok && outcome.output)
      engine_.made_this_run_[outcome.key.value_or(key)] = *outcome.output;
    const std::vector<NodeId> twins = std::move(twins_.extract(key).mapped());
    for (const NodeId twin : twins) consider(twin);
  }

  void settle(NodeId node, const Outcome& outcome, bool is_news) {
    Outcome& settled = outcomes_[index_of(steps_[node])].emplace(outcome);
    if (settled.key) {
      settled.undated_key =
          undated_keys_.add(steps_[node], step_of(node), [&](StepId id) { return output_of(outcomes_, id); });
    }
    if (is_news) engine_.record(step_of(node), settled);
    scheduler_.finish(node, lets_dependents_go_on(outcome.status));
  }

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

Outcomes Engine::run(const Graph& graph, const std::vector<StepId>& goals) {
  const std::vector<StepId> steps = closure_of(graph, goals);
  announce(graph, steps);
  events_.add_secrets(secret_names(graph));
  // Starting over is simpler than rewinding, and safer: if the entry comes out differently the second time,
  // all that used the old one runs again too, so no wheel is delivered on another's test.
  for (int repeats_left = 2;; --repeats_left) {
    // The empty tree must be in the store, since it is the output of a step whose failure is ignored.
    store_.put_tree({});
    Pass pass(*this, graph, steps, repeats_left > 0);
    Outcomes outcomes = pass.run();
    journal_.save();
    if (!pass.met_damage()) return outcomes;
    if (const RemoteCache* remote = settings_.worker.remote; remote == nullptr || !remote->met_gap()) {
      events_.emit(
          Notice{.text = "a cache entry was damaged; checking the cache and making again what was lost"});
    }
    store::verify_blobs(store_, cancel_);
  }
}

}  // namespace ww::engine
