// Runs one step that the cache could not answer: its lock, its attempts, its log and its record.
#pragma once

#include "core/engine/event_bus.h"
#include "core/engine/manifest.h"
#include "core/engine/remote_cache.h"

namespace ww::engine {

struct WorkerSettings {
  CacheUse cache_use = CacheUse::normal;
  fs::path log_dir;
  RemoteCache* remote = nullptr;
  bool has_cluster = false;
  graph::Budget budget;
  bool emits_output = false;  // as StepOutput
};

bool may_read_cache(const Step& step, CacheUse use);
// Result::unused, of the run that was recorded under this key. Empty if the cache no longer knows.
std::vector<std::string> unused_settings(const store::Store& store, const Digest& key);

// Result::warnings, which are stored in the listing of the output and so travel with it through every cache.
Findings stored_warnings(const store::Store& store, const Digest& output);

struct Task {
  const Step& step;
  const Manifest& manifest;
  unsigned jobs = 1;
  Statuses watched;
};

class Worker {
 public:
  Worker(const store::Store& store, EventBus& events, const Cancellation& cancel, WorkerSettings settings)
      : store_(store), events_(events), cancel_(cancel), settings_(std::move(settings)) {}

  CacheUse cache_use() const { return settings_.cache_use; }
  bool runs_elsewhere(const Step& step) const {
    return settings_.has_cluster && step.may_run_in_cluster && step.traits.shareable;
  }
  // Safe from several threads. Every fault becomes part of the outcome.
  Outcome run(const Task& task) const;

 private:
  std::optional<Digest> find_cached(const Step& step, const Digest& key) const;
  void run_once_locked(const Task& task, Outcome& outcome) const;
  // Returns the key that a later run will look for.
  Digest record(const Step& step, Manifest manifest, const Result& result, const std::string& log) const;
  Result attempt(const Task& task, Outcome& outcome) const;
  void conclude_failure(const Step& step, Outcome& outcome) const;

  const store::Store& store_;
  EventBus& events_;
  const Cancellation& cancel_;
  WorkerSettings settings_;
};

}  // namespace ww::engine
