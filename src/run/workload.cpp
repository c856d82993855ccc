#include "run/workload.h"

#include <fmt/core.h>
#include "base/error.h"
#include "base/log.h"
#include "cibuildwheel/generated_recipe.h"
#include "pypi/index.h"
#include "query/trees.h"
#include "run/places.h"

namespace ww::run {

std::vector<recipe::Recipe> load_recipes(const Request& request) {
  std::vector<recipe::RecipeText> texts;
  if (request.recipes.empty()) texts.push_back(recipe_for(default_recipe_name, false));
  for (const std::string& operand : request.recipes) texts.push_back(recipe_for(operand, request.quiet));
  return recipe::parse_recipes(texts, request.load);
}

Workload::Workload(const Request& request, std::vector<recipe::Recipe> recipes, const Cancellation& cancel)
    : recipes_(std::move(recipes)),
      locks_(recipes_, request.locks),
      store_(request.cache_dir, cancel),
      fetcher_(store_, request.fetch),
      services_{.executor = [this]() -> sandbox::Executor& { return executor(); },
                .fetcher = fetcher_,
                .offline = request.fetch.offline,
                .engine_options = request.engine.options,
                .world = &world_},
      world_(store_, request.fetch, request.locks.frozen, request.download_limits,
             pypi::users_index(services_)),
      destination_(destination_for(request)),
      local_sources_(own_files(request, recipes_)),
      options_{.pythons = request.pythons,
               .local_sources = local_sources_,
               .destination = request.is_build ? &destination_ : nullptr,
               .run_time = std::time(nullptr)},
      engine_choice_(request.engine) {
  replan();
}

std::vector<engine::RecipeInfo> Workload::recipe_infos() const {
  std::vector<engine::RecipeInfo> infos;
  infos.reserve(recipes_.size());
  for (const recipe::Recipe& recipe : recipes_) {
    infos.push_back(
        {.name = recipe.name, .path = fs::absolute(recipe.path).lexically_normal(), .digest = recipe.digest});
  }
  return infos;
}

void Workload::replan() {
  plan_ = plan::make_plan(recipes_, locks_.answers(), options_, services_);
  for (const auto& [recipe, pinned] : plan_.pinned) {
    std::vector<std::string> unanswered;
    for (const query::Query& query : plan_.queries) {
      if (query.recipe == recipe && query.for_lock) unanswered.push_back(query.entry);
    }
    locks_.note_use(recipe, pinned, std::move(unanswered), plan_.optional_entries);
  }
}

void Workload::resolve(const RunQueries& run_queries) {
  for (bool learned = true; learned;) {
    const std::vector<query::Query> queries = plan_.ready_queries();
    if (queries.empty()) return;
    std::vector<StepId> steps;
    steps.reserve(queries.size());
    for (const query::Query& query : queries) steps.push_back(query.step);
    const std::vector<std::optional<Digest>> outputs = run_queries(plan_, steps);
    learned = false;
    for (std::size_t i = 0; i < queries.size(); ++i) {
      const std::optional<Digest>& output = outputs[i];
      if (!output) continue;
      lock::Answers& answers = locks_.answers().at(queries[i].recipe);
      lock::Entry& entry =
          (queries[i].for_lock ? answers.lock : answers.for_this_run).entries[queries[i].entry];
      entry = query::read_answer(store_, *output);
      entry.asked = queries[i].asked;
      learned = true;
    }
    if (learned) replan();
  }
}

std::vector<engine::Forecast> Workload::forecast() {
  const auto look_ahead = [&] { return engine::forecast(plan_.graph, store_, Cancellation::never()); };
  resolve([&](const query::Plan&, const std::vector<StepId>& queries) {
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

recipe::RecipeText recipe_for(const fs::path& operand, bool quiet) {
  std::error_code unreachable;
  const bool is_folder = fs::is_directory(operand, unreachable);
  const fs::path own_recipe = (operand / default_recipe_name).lexically_normal();
  if (is_folder && fs::exists(fs::symlink_status(own_recipe, unreachable)))
    return recipe::read_recipe(own_recipe);
  if (operand == default_recipe_name && !fs::exists(fs::symlink_status(operand, unreachable))) {
    throw Error(Fault::input, fmt::format("there is no {} in this folder", default_recipe_name),
                cibuildwheel::is_project(".")
                    ? "give `.` to go by the project's own settings, or write a recipe with `wheelworks init`"
                    : "name a recipe, a Python project's folder or an sdist");
  }
  const bool is_yaml = !is_folder && (operand.extension() == ".yaml" || operand.extension() == ".yml");
  if (is_yaml || !cibuildwheel::is_project(operand)) {
    if (!is_folder) return recipe::read_recipe(operand);
    throw Error(Fault::input,
                fmt::format("{} holds no {}, pyproject.toml or setup.py",
                            fs::weakly_canonical(operand).string(), default_recipe_name),
                "name a recipe, a Python project's folder or an sdist");
  }
  const cibuildwheel::GeneratedRecipe draft =
      cibuildwheel::generate_recipe(operand, is_folder ? operand : ".", host_environment());
  for (const std::string& note : draft.notes) {
    if (!quiet) print_error(fmt::format("note: {}: {}\n", draft.name, note));
  }
  return {is_folder ? own_recipe : fs::path(operand.filename().string() + ".yaml"), draft.text};
}

}  // namespace ww::run
