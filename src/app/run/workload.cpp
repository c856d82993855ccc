#include "app/run/workload.h"

#include "app/run/output_folders.h"
#include "app/run/recipes.h"
#include "core/base/error.h"
#include "core/base/lists.h"
#include "steps/requirements/index.h"

namespace ww::run {
namespace {

lock::LockPolicy lock_policy(const Request& request, const std::vector<recipe::Recipe>& recipes) {
  lock::LockPolicy policy = request.locks;
  policy.is_partial = policy.is_partial || leaves_builds_out(request, recipes);
  return policy;
}

}  // namespace

Workload::Workload(const Request& request, std::vector<recipe::Recipe> recipes, const Cancellation& cancel)
    : recipes_(std::move(recipes)),
      request_(request),
      locks_(recipes_, lock_policy(request, recipes_)),
      store_(request.cache_dir, cancel),
      fetcher_(store_, request.fetch),
      services_{{.executor = [this]() -> sandbox::Executor& { return executor(); },
                 .fetcher = fetcher_,
                 .offline = request.fetch.offline,
                 .engine_options = request.engine.options,
                 .world = &world_,
                 .catalog = request.catalog.get(),
                 .has_cluster = request.cluster.has_value()}},
      world_(store_, request.fetch, request.locks.frozen, request.download_limits,
             requirements::users_index(services_)),
      destination_(destination_for(request)),
      local_sources_(own_files(request, recipes_)),
      options_{.pythons = request.pythons,
               .architectures = request.architectures,
               .makes_sdist = request.makes_sdist,
               .skips_tests = request.skips_tests,
               .skips_publishing = request.skips_publishing,
               .local_sources = local_sources_,
               .destination = request.is_build ? &destination_ : nullptr,
               .notification = request.notification,
               .comparing = comparing(),
               .attest = [this](const release::Subject& subject) { return attest_(subject); }},
      loop_(request, recipes_, locks_, store_, cancel, std::bind_front(&Workload::make_plan, this)) {}

std::optional<release::Comparing> Workload::comparing() {
  std::optional<release::Comparing> comparing = request_.comparing;
  if (!comparing) return std::nullopt;
  // A collection has only the Pythons and platforms that it is asked for.
  comparing->is_whole =
      !leaves_builds_out(request_, recipes_) &&
      std::ranges::none_of(recipes_, [](const recipe::Recipe& each) { return each.collection.has_value(); });
  comparing->receive = [this](const wheel::Comparison& found) {
    const std::scoped_lock guard(comparison_mutex_);
    if (!comparison_) comparison_.emplace();
    append(comparison_->pairs, found.pairs);
    append(comparison_->differences, found.differences);
  };
  return comparing;
}

planner::Plan Workload::make_plan(const std::vector<recipe::Recipe>& recipes, bool awaits_siblings) {
  options_.awaits_siblings = awaits_siblings;
  planner::Plan plan = plan::make_plan(recipes, locks_.answers(), options_, services_);
  for (const std::string& name : request_.rerun) {
    for (const StepId step : plan.matching(name)) {
      plan.graph[index_of(step)].is_forced = true;
      seen_.insert(name);
    }
  }
  for (const std::string& name : request_.only) {
    if (!plan.matching(name).empty()) seen_.insert(name);
  }
  return plan;
}

std::vector<StepId> Workload::goals() const {
  // A query is a step only until it is answered, and one that failed may hide the steps after it.
  for (const auto* names : {&request_.only, &request_.rerun}) {
    for (const std::string& name : *names) {
      if (!seen_.contains(name) && plan().ready_queries(request_.only).empty()) plan().find(name);
    }
  }
  if (request_.only.empty()) return engine::all_steps(plan().graph);
  std::vector<StepId> steps;
  for (const std::string& name : request_.only) append(steps, plan().matching(name));
  return steps;
}

std::vector<engine::Forecast> Workload::forecast() {
  const auto look_ahead = [&] { return engine::forecast(plan().graph, store_, Cancellation::never()); };
  const auto look_in_cache = [&](const std::vector<StepId>& /*steps*/) {
    engine::Outcomes outcomes;
    for (const engine::Forecast& each : look_ahead())
      outcomes.emplace_back(engine::Outcome{.output = each.output});
    return outcomes;
  };
  loop_.run({.last = Loop::Stage::queries, .run_steps = look_in_cache});
  return look_ahead();
}

sandbox::Executor& Workload::executor() {
  const std::scoped_lock guard(executor_mutex_);
  if (no_executor_) throw Error(*no_executor_);
  try {
    if (!executor_) executor_ = sandbox::select_executor(request_.engine, store_);
  } catch (const Error& error) {
    no_executor_ = error;
    throw;
  }
  return *executor_;
}

}  // namespace ww::run
