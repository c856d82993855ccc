#include "app/run/workload.h"

#include <algorithm>

#include "app/run/places.h"
#include "app/run/replay.h"
#include "core/base/error.h"
#include "exec/planner/trees.h"
#include "formats/packaging/requirement.h"
#include "steps/requirements/index.h"

namespace ww::run {

Workload::Workload(const Request& request, std::vector<recipe::Recipe> recipes, const Cancellation& cancel)
    : recipes_(std::move(recipes)),
      request_(request),
      locks_(recipes_, request.locks),
      store_(request.cache_dir, cancel),
      fetcher_(store_, request.fetch),
      services_{.executor = [this]() -> sandbox::Executor& { return executor(); },
                .fetcher = fetcher_,
                .offline = request.fetch.offline,
                .engine_options = request.engine.options,
                .world = &world_,
                .catalog = request.catalog.get(),
                .has_cluster = request.cluster.has_value()},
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
               .notification = request.notification},
      engine_choice_(request.engine) {
  for (const std::string& operand : request.recipes) {
    if (const auto requirement = release_named_by(operand))
      unread_releases_[packaging::Requirement(*requirement).project] = *requirement;
  }
  for (recipe::Recipe& recipe : recipes_) {
    if (!unread_releases_.contains(recipe.name)) apply_additions(recipe);
  }
  replan();
}

void Workload::apply_additions(recipe::Recipe& recipe) {
  lock::Answers& answers = locks_.answers().at(recipe.name);
  for (recipe::Variant& variant : recipe.variants) {
    for (const lock::Key& entry : {catalog::entry_for_commands(variant), lock::Key{lock::Kind::added}}) {
      for (const catalog::Package& package : catalog::additions_in(answers.additions, entry)) {
        package.add_to(variant);
        answers.additions_in_use.insert(entry);
      }
    }
  }
}

std::optional<catalog::Package> Workload::add_package(const std::string& recipe, const catalog::Lack& lack) {
  lock::Lock& additions = locks_.answers().at(recipe).additions;
  catalog::Package package = lack.package_in(*request_.catalog);
  if (std::ranges::count(catalog::additions_in(additions, lack.entry), package) > 0) return std::nullopt;
  catalog::record_addition(additions, lack.entry, package);
  apply_additions(*std::ranges::find(recipes_, recipe, &recipe::Recipe::name));
  return package;
}

void Workload::drop_package(const std::string& recipe, const catalog::Lack& lack) {
  const catalog::Package package = lack.package_in(*request_.catalog);
  catalog::forget_addition(locks_.answers().at(recipe).additions, lack.entry, package);
  for (recipe::Variant& variant : std::ranges::find(recipes_, recipe, &recipe::Recipe::name)->variants)
    package.take_from(variant);
}

// A release's settings are in its sdist, so its true recipe can be made only once that is here.
void Workload::read_releases(const RunQueries& run_queries) {
  for (recipe::Recipe& recipe : recipes_) {
    const auto fetch = plan_.by_name.find(recipe.name + "/fetch-source");
    if (!unread_releases_.contains(recipe.name) || fetch == plan_.by_name.end()) continue;
    const std::optional<Digest> output = run_queries(plan_, {fetch->second}).front();
    if (!output) continue;
    const Digest sdist = store_.read_tree(*output).entries().begin()->second.blob.digest;
    recipe = recipe_of_release(request_, unread_releases_.extract(recipe.name).mapped(),
                               store_.verified_path(sdist));
    apply_additions(recipe);
    replan();
  }
}

void Workload::replan() {
  plan_ = plan::make_plan(recipes_, locks_.answers(), options_, services_);
  for (const std::string& name : request_.rerun) {
    for (const StepId step : plan_.matching(name)) {
      plan_.graph[index_of(step)].is_forced = true;
      seen_.insert(name);
    }
  }
  for (const std::string& name : request_.only) {
    if (!plan_.matching(name).empty()) seen_.insert(name);
  }
  for (const auto& [recipe, pinned] : plan_.pinned) {
    std::vector<lock::Key> unanswered;
    for (const planner::Query& query : plan_.queries) {
      if (query.recipe == recipe && query.for_lock) unanswered.push_back(query.entry);
    }
    locks_.note_use(recipe, pinned, unanswered);
  }
}

void Workload::resolve(const RunQueries& run_queries) {
  for (bool learned = true; learned;) {
    read_releases(run_queries);
    std::vector<planner::Query> queries = plan_.ready_queries(request_.only);
    // A query is a step only until it is answered.
    for (const StepId inspected : plan_.matching(request_.inspected_step))
      std::erase_if(queries, [&](const planner::Query& query) { return query.step == inspected; });
    if (queries.empty()) return;
    std::vector<StepId> steps;
    steps.reserve(queries.size());
    for (const planner::Query& query : queries) {
      if (request_.replay && query.for_lock)
        refuse_other_pin(request_.replay->past, query.recipe, query.entry);
      steps.push_back(query.step);
    }
    const std::vector<std::optional<Digest>> outputs = run_queries(plan_, steps);
    learned = false;
    for (std::size_t i = 0; i < queries.size(); ++i) {
      const std::optional<Digest>& output = outputs[i];
      if (!output) continue;
      lock::Answers& answers = locks_.answers().at(queries[i].recipe);
      lock::Entry& entry =
          (queries[i].for_lock ? answers.lock : answers.for_this_run).entries[queries[i].entry];
      entry = planner::read_answer(store_, *output);
      entry.asked = queries[i].asked;
      learned = true;
    }
    if (learned) replan();
  }
}

std::vector<StepId> Workload::goals() const {
  // A query is a step only until it is answered, and one that failed may hide the steps after it.
  for (const auto* names : {&request_.only, &request_.rerun}) {
    for (const std::string& name : *names) {
      if (!seen_.contains(name) && plan_.ready_queries(request_.only).empty()) plan_.find(name);
    }
  }
  if (request_.only.empty()) return engine::all_steps(plan_.graph);
  std::vector<StepId> steps;
  for (const std::string& name : request_.only)
    std::ranges::copy(plan_.matching(name), std::back_inserter(steps));
  return steps;
}

bool Workload::stop_awaiting_siblings() {
  if (!plan_.awaits_siblings) return false;
  options_.awaits_siblings = false;
  replan();
  return true;
}

std::vector<engine::Forecast> Workload::forecast() {
  const auto look_ahead = [&] { return engine::forecast(plan_.graph, store_, Cancellation::never()); };
  resolve([&](const planner::Plan&, const std::vector<StepId>& queries) {
    const std::vector<engine::Forecast> all = look_ahead();
    std::vector<std::optional<Digest>> outputs;
    outputs.reserve(queries.size());
    for (const StepId query : queries) outputs.push_back(all[index_of(query)].output);
    return outputs;
  });
  return look_ahead();
}

sandbox::Executor& Workload::executor() {
  const std::scoped_lock guard(executor_mutex_);
  if (no_executor_) throw Error(*no_executor_);
  try {
    if (!executor_) executor_ = sandbox::select_executor(engine_choice_, store_);
  } catch (const Error& error) {
    no_executor_ = error;
    throw;
  }
  return *executor_;
}

}  // namespace ww::run
