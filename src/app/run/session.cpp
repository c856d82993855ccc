#include "app/run/session.h"

#include <fmt/core.h>

#include "app/run/rebuild.h"
#include "app/run/replay.h"
#include "core/base/version.h"
#include "model/lock/entries.h"

namespace ww::run {
namespace {

engine::EngineSettings settings_from(const Request& request, const Workload& workload,
                                     const fs::path& log_dir, engine::RemoteCache* remote) {
  return {.budget = {.cpus = request.budget.cpus,
                     .memory = request.budget.memory,
                     .slots = request.cluster ? request.cluster->slots : 0},
          .fail_fast = request.fail_fast,
          .worker = {.cache_use = request.rebuild    ? engine::CacheUse::bypass
                                  : request.no_cache ? engine::CacheUse::refresh
                                                     : engine::CacheUse::normal,
                     .log_dir = log_dir,
                     .remote = remote,
                     .has_cluster = request.cluster.has_value(),
                     .budget = request.budget,
                     .emits_output = shows_output(request)},
          .recipes = workload.recipe_infos()};
}

std::unique_ptr<remote::SharedCache> open_shared_cache(const Request& request, const store::Store& store,
                                                       const remote::SharedCache::Warn& warn,
                                                       const Cancellation& cancel) {
  if (!request.shared_cache || (request.fetch.offline && !request.shared_cache->is_folder())) return nullptr;
  return std::make_unique<remote::SharedCache>(store, *request.shared_cache, warn, cancel);
}

bool is_upgrade(const Request& request) {
  return request.locks.start_afresh || !request.locks.upgraded.empty();
}

}  // namespace

engine::RunStarted describe_start(const Request& request, const std::vector<recipe::Recipe>& recipes) {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return {.unix_millis = std::chrono::duration_cast<std::chrono::milliseconds>(now).count(),
          .version = std::string(program_version()),
          .arguments = request.as_typed,
          .recipes = infos_of(recipes),
          .report_dir = request.report_dir,
          .jobs = request.budget.cpus,
          .date = request.load.date,
          .working_dir = fs::current_path()};
}

Session::Session(const Request& request, Workload& workload, Reporting& reporting, Cancellation& cancel,
                 Alarm* time_limit)
    : request_(request),
      workload_(workload),
      cancel_(cancel),
      time_limit_(time_limit),
      events_(reporting),
      remote_(open_shared_cache(
          request, workload.store(), [this](const std::string& text) { note(text); }, cancel)),
      settings_(settings_from(request, workload, reporting.log_dir(), remote_.get())),
      engine_(workload.store(), events_, cancel, settings_) {
  workload.attest_with(std::bind_front(&Statements::of, &statements_));
  if (!request.cluster) return;
  cluster::SlurmSettings slurm = request.cluster->slurm;
  slurm.secret_names = [&workload] { return engine::secret_names(workload.plan().graph); };
  cluster_ = std::make_unique<cluster::Dispatcher>(std::move(slurm), request.cluster->command, *remote_);
  workload.dispatch_with(std::bind_front(&cluster::Dispatcher::run, cluster_.get()));
}

engine::RunFinished Session::carry_out(const std::function<void(Session&)>& body) {
  engine::RunFinished finished;
  try {
    body(*this);
    if (remote_) remote_->flush();
    finished.exit_code = engine_.exit_code();
    if (finished.exit_code == 0 && second_engine_) finished.exit_code = second_engine_->exit_code();
  } catch (const std::exception&) {
    const Error error = current_error();
    finished.exit_code =
        error.fault() == Fault::cancelled ? engine_.exit_code() : exit_code_for(error.fault());
    if (error.fault() != Fault::cancelled) finished.failure = engine::Failure::from(error);
  }
  return finished;
}

bool Session::finish() {
  if (remote_) remote_->flush();
  if (time_limit_ != nullptr) time_limit_->stop();
  const bool has_succeeded = !cancel_.requested() && engine_.exit_code() == 0;
  if (is_upgrade(request_) && has_succeeded) workload_.locks().save_additions();
  if (is_upgrade(request_) && !has_succeeded)
    note("the upgrade failed, so the lock is as it was; the report folder has the pins that it tried");
  return has_succeeded;
}

engine::Outcomes Session::run_loop(Loop::Stage last, const std::function<std::vector<StepId>()>& goals) {
  return workload_.loop().run(
      {.last = last,
       .run_steps = [&](const std::vector<StepId>& steps) { return run_graph(plan().graph, steps); },
       .goals = goals,
       .note = [&](const std::string& text) { note(text); }});
}

bool Session::resolve() {
  run_loop(Loop::Stage::siblings, {});
  return plan().queries.empty();
}

bool Session::resolve_and_save() {
  const bool complete = resolve();
  saves_pins_ = !is_upgrade(request_);
  save_pins();
  return complete;
}

void Session::save_pins() {
  if (saves_pins_) workload_.locks().save_additions();
}

engine::Outcomes Session::run_goals(const std::function<std::vector<StepId>()>& goals) {
  std::vector<StepId> chosen;
  engine::Outcomes outcomes = run_loop(Loop::Stage::goals, [&] {
    // The goals may take hours, and a run that is killed meanwhile should keep what it has learned.
    save_pins();
    return chosen = goals();
  });
  engine_.report_unreached(plan().graph, chosen);
  // A step may fail while the run succeeds. The wheels were then built with every guess, so the lock needs
  // all.
  for (auto& [recipe, answers] : workload_.locks().answers()) {
    if (engine_.exit_code() == 0) answers.unmended_steps.clear();
  }
  save_pins();
  return outcomes;
}

engine::Outcomes Session::run_steps(const engine::Graph& graph, const std::vector<StepId>& goals) {
  engine::Outcomes outcomes = run_graph(graph, goals);
  engine_.report_unreached(graph, goals);
  save_pins();
  return outcomes;
}

engine::Outcomes Session::run_graph(const engine::Graph& graph, const std::vector<StepId>& goals) {
  if (request_.rebuild) refuse_unsafe_steps(graph, goals);
  engine::Outcomes outcomes = engine_.run(graph, goals);
  for (std::size_t index = 0; index < graph.size(); ++index) {
    const engine::Step& step = graph[index];
    const std::optional<engine::Outcome>& outcome = outcomes[index];
    if (outcome && outcome->status == engine::Status::ok && outcome->key &&
        step.operation->effects().network == engine::Network::proxied) {
      pinning_keys_[step.info.recipe][step.info.name] = *outcome->key;
    }
  }
  return outcomes;
}

engine::Outcomes Session::run_steps_again(const std::vector<StepId>& goals) {
  engine::EngineSettings settings = settings_;
  settings.worker.cache_use = engine::CacheUse::bypass;
  engine::Engine& engine = second_engine_.emplace(workload_.store(), events_, cancel_, settings);
  engine::Outcomes outcomes = engine.run(plan().graph, goals);
  engine.report_unreached(plan().graph, goals);
  return outcomes;
}

void Session::report_pins() {
  for (const recipe::Recipe& recipe : workload_.recipes()) {
    if (const auto& steps = workload_.locks().answers().at(recipe.name).unmended_steps; !steps.empty())
      note(fmt::format("the lock does not keep what was added for {}, since that did not mend it",
                       *steps.begin()));
    emit_warnings_about(recipe, events_);
    const lock::Lock used = workload_.locks().used(recipe.name);
    engine::InputsPinned pinned{
        .recipe = recipe.name, .lock_text = lock::format_lock(used), .pins = lock::summarize_pins(used)};
    if (const source::CheckoutState checkout = workload_.local_sources().state_of(recipe); checkout.head) {
      pinned.pins["source: commit"] = checkout.recorded_commit();
      pinned.pins["source: subject"] = checkout.head->subject;
    }
    pinned.pins.merge(patch_digests(recipe));
    events_.emit(pinned);
  }
}

}  // namespace ww::run
