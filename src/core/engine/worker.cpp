#include "core/engine/worker.h"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>

#include "core/base/stop_scope.h"
#include "core/base/text.h"
#include "core/engine/step_log.h"
#include "core/store/results.h"

namespace ww::engine {
namespace {

using Clock = std::chrono::steady_clock;

constexpr const char* unused_file = "unused";

Digest key_of_unused(const Digest& key) {
  return Digest::of("unused settings of " + key.hex());
}

Digest with_warnings(const store::Store& store, const Result& result, const SecretMask& mask) {
  std::vector<std::string> fields;
  for (const Finding& warning : result.warnings)
    fields.insert(fields.end(), {warning.kind, mask.apply(warning.subject), mask.apply(warning.text)});
  return store.put_tree(store.read_tree(result.output), fields);
}

bool may_write_cache(const Step& step, CacheUse use) {
  return step.traits.reuse == Reuse::always ||
         (step.traits.reuse == Reuse::unless_forced && use != CacheUse::bypass);
}

// Jenkins aborts a job by signalling its children first, so our own signal may be a moment behind.
bool may_be_an_abort(const Failure& failure) {
  const int signal = failure.signal != 0 ? failure.signal : failure.exit_code - 128;
  const bool by_stop_signal = signal == SIGTERM || signal == SIGINT || signal == SIGHUP || signal == SIGKILL;
  return !failure.timed_out && (by_stop_signal || failure.fault == Fault::unreachable);
}

std::string set_log_aside(const std::string& log, int attempt) {
  if (log.empty()) return log;
  const fs::path kept = fs::path(log).replace_extension(fmt::format("attempt-{}.log", attempt));
  std::error_code error;
  fs::rename(log, kept, error);
  return error ? "" : kept.native();
}

}  // namespace

bool may_read_cache(const Step& step, CacheUse use) {
  if (step.is_forced) return false;
  return step.traits.reuse == Reuse::always ||
         (step.traits.reuse == Reuse::unless_forced && use == CacheUse::normal);
}

std::vector<std::string> unused_settings(const store::Store& store, const Digest& key) {
  const std::optional<Digest> note = store::find_whole_result(store, key_of_unused(key));
  if (!note) return {};
  return split(store.read_blob(store.read_tree(*note).find(unused_file)->blob.digest), '\n');
}

Findings stored_warnings(const store::Store& store, const Digest& output) {
  const std::vector<std::string> fields = store.read_warnings(output);
  Findings warnings;
  for (std::size_t at = 0; at + 3 <= fields.size(); at += 3)
    warnings.push_back({.kind = fields[at], .subject = fields[at + 1], .text = fields[at + 2]});
  return warnings;
}

Outcome Worker::run(const Task& task) const {
  const Step& step = task.step;
  const StopScope scope(cancel_);
  const Clock::time_point started = Clock::now();
  Outcome outcome;
  try {
    const Digest key = store_.put_bytes(task.manifest.text()).digest;
    outcome.key = key;
    std::optional<FileLock> turn;
    if (may_read_cache(step, cache_use())) {
      turn = store_.try_lock(key);
      if (!turn) {
        events_.emit(StepStarted{.step = step.info.name});
        turn = store_.lock(key, cancel_);
      }
      outcome.output = find_cached(step, key);
    }
    if (!outcome.output) run_once_locked(task, outcome);
  } catch (const std::exception&) {
    outcome.failure = Failure::from(current_error());
  }
  outcome.seconds = Seconds(Clock::now() - started).count();
  if (outcome.failure) conclude_failure(step, outcome);
  return outcome;
}

std::optional<Digest> Worker::find_cached(const Step& step, const Digest& key) const {
  std::optional<Digest> output = store::find_result(store_, key);
  if (output || settings_.remote == nullptr || !step.traits.shareable) return output;
  output = settings_.remote->find(key);
  if (output) store::record_result(store_, key, *output, {}, true);
  return output;
}

void Worker::run_once_locked(const Task& task, Outcome& outcome) const {
  const Step& step = task.step;
  const Manifest& manifest = task.manifest;
  events_.emit(StepStarted{.step = step.info.name});
  if (settings_.remote != nullptr && !runs_elsewhere(step)) {
    for (const auto& [name, tree] : manifest.inputs) settings_.remote->complete(tree);
  }
  Result result = attempt(task, outcome);
  while (result.failure && result.failure->fault == Fault::step && result.failure->needs.empty() &&
         outcome.attempts <= step.retries) {
    events_.emit(AttemptFailed{.step = step.info.name,
                               .failure = *result.failure,
                               .log = set_log_aside(outcome.log, outcome.attempts)});
    result = attempt(task, outcome);
  }
  outcome.failure = result.failure;
  if (result.skipped) outcome.status = Status::skipped;
  if (result.failure || result.skipped) return;
  outcome.key = record(step, manifest, result, outcome.log);
  outcome.output = result.output;
  outcome.changed = result.changed;
  outcome.rescued = result.rescued;
}

Digest Worker::record(const Step& step, Manifest manifest, const Result& result,
                      const std::string& log) const {
  const bool is_kept = result.reusable && may_write_cache(step, cache_use());
  const auto kept_log = is_kept && !log.empty() ? std::optional(store_.put_file(log).digest) : std::nullopt;
  const auto record_as = [&](const Manifest& each) {
    const Digest key = store_.put_bytes(each.text()).digest;
    if (is_kept) store::record_result(store_, key, result.output, kept_log, result.placement.has_value());
    return key;
  };
  for (const auto& [label, value] : result.found) manifest.settings[label] = value;
  const Digest key = record_as(manifest);
  if (result.unused.empty()) return key;
  store::Tree note;
  note.add(unused_file, store_.put_entry(join(result.unused, "\n")));
  store::record_result(store_, key_of_unused(key), store_.put_tree(note));
  for (const std::string& label : result.unused) manifest.settings.erase(label);
  record_as(manifest);
  return key;
}

Result Worker::attempt(const Task& task, Outcome& outcome) const {
  const Step& step = task.step;
  const Manifest& manifest = task.manifest;
  ++outcome.attempts;
  StepLog log(settings_.log_dir / log_file_name(step.info.name), events_.mask());
  if (settings_.emits_output)
    log.copy_to([&](std::string_view piece) {
      events_.emit(StepOutput{.step = step.info.name, .text = std::string(piece)});
    });
  const bool is_rerun = step.is_forced && cache_use() == CacheUse::normal;
  Result result;
  try {
    result = step.operation->run({.info = step.info,
                                  .store = store_,
                                  .inputs = manifest.inputs,
                                  .cancel = cancel_,
                                  .jobs = task.jobs,
                                  .log = [&](std::string_view piece) { log.write(piece); },
                                  .emit = [&](EventBody body) { events_.emit(std::move(body)); },
                                  .key = manifest.key(),
                                  .last_attempt = outcome.attempts > step.retries,
                                  .elsewhere = runs_elsewhere(step),
                                  .memory = step.memory,
                                  .cache_use = is_rerun ? CacheUse::refresh : cache_use(),
                                  .budget = settings_.budget,
                                  .is_elastic = step.elastic,
                                  .watched = task.watched});
    for (const Finding& warning : result.warnings) log.write("warning: " + warning.text + "\n");
    if (!result.failure && !result.warnings.empty())
      result.output = with_warnings(store_, result, events_.mask());
  } catch (const CutShort& cut) {
    outcome.output_when_cut = cut.output;
    result.failure = Failure::from(cut);
  } catch (const std::exception&) {
    result.failure = Failure::from(current_error());
  }
  outcome.cpu_seconds += result.cpu_seconds;
  outcome.peak_memory = std::max(outcome.peak_memory, result.peak_memory);
  outcome.placement = result.placement;
  log.finish();
  outcome.log = log.path();
  if (result.failure) {
    constexpr Seconds lag_of_an_abort{0.3};
    if (may_be_an_abort(*result.failure)) cancel_.wait_for(lag_of_an_abort);
    cancel_.check();
  }
  return result;
}

void Worker::conclude_failure(const Step& step, Outcome& outcome) const {
  const Fault fault = outcome.failure->fault;
  if (fault == Fault::cancelled) {
    outcome.status = Status::cancelled;
    outcome.failure.reset();
  } else if (fault == Fault::step && step.on_error != OnError::fail) {
    // Only the step's own failure is ignored, never a full disk or a missing sandbox.
    outcome.status = Status::ignored;
    outcome.changed = true;
    if (step.on_error == OnError::ignore) outcome.output = Digest::of(store::Tree().serialize());
  } else {
    outcome.status = fault == Fault::unreachable ? Status::unreachable : Status::failed;
  }
}

}  // namespace ww::engine
