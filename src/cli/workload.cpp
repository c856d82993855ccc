#include "cli/workload.h"

#include <fmt/core.h>

#include "base/text.h"
#include "base/units.h"
#include "cli/engine_options.h"
#include "cli/folders.h"
#include "cli/mirror_options.h"
#include "cli/project_recipe.h"
#include "cli/reporting.h"
#include "steps/answer.h"

namespace ww::cli {
namespace {

recipe::LoadOptions load_options(const Arguments& arguments) {
  recipe::LoadOptions options{
      .date = arguments.value("--date").value_or(format_utc(std::time(nullptr), "%Y%m%d"))};
  if (options.date.size() != 8 || !parse_unsigned(options.date)) {
    throw Error(Fault::input, fmt::format("--date {}: not a date", options.date), "write it as YYYYMMDD");
  }
  for (const std::string& assignment : arguments.values("--set")) {
    const auto parts = split_once(assignment, "=");
    if (!parts)
      throw Error(Fault::input, fmt::format("--set {}: there is no '='", assignment),
                  "write --set NAME=VALUE");
    options.set[std::string(parts->first)] = parts->second;
  }
  return options;
}

LockPolicy lock_policy(const Arguments& arguments) {
  return {.path = arguments.value("--lock"),
          .frozen = arguments.has("--locked"),
          .follow_refs = arguments.has("--update"),
          .start_afresh = arguments.has("--upgrade")};
}

std::vector<std::string> chosen_pythons(const Arguments& arguments) {
  std::vector<std::string> versions;
  for (const std::string& list : arguments.values("--python")) {
    for (const std::string& version : split(list, ',')) versions.emplace_back(trim(version));
  }
  return versions;
}

}  // namespace

Operands recipe_operands() {
  return {
      .name = "RECIPE", .help = "Recipe files or project folders (default: ./wheelworks.yaml)", .most = -1};
}

std::vector<Option> workload_options() {
  std::vector<Option> options{
      {.name = "--out", .value_name = "DIR", .help = "Where wheels and exports go (default: wheelhouse)"},
      {.name = "--python",
       .value_name = "LIST",
       .help = "Only these Pythons, such as 3.12,3.13",
       .repeatable = true},
      {.name = "--set",
       .value_name = "NAME=VALUE",
       .help = "Override a variable of the recipe",
       .repeatable = true},
      {.name = "--date", .value_name = "YYYYMMDD", .help = "The run's date (default: today, in UTC)"},
      {.name = "--lock", .value_name = "FILE", .help = "The lock (default: the recipe's name, with .lock)"},
      {.name = "--locked", .help = "Refuse to run if the lock lacks anything"},
      {.name = "--update", .help = "Follow git branches and tags to where they now point"},
      cache_dir_option()};
  for (const std::vector<Option>& more : {engine_options(), fetch_options(), report_options()})
    options.insert(options.end(), more.begin(), more.end());
  return options;
}

std::vector<recipe::Recipe> load_recipes(const Arguments& arguments) {
  const recipe::LoadOptions options = load_options(arguments);
  std::vector<recipe::RecipeText> texts;
  if (arguments.operands.empty()) texts.push_back(recipe_for(default_recipe_name, false));
  for (const std::string& operand : arguments.operands)
    texts.push_back(recipe_for(operand, arguments.has("--quiet")));
  return recipe::parse_recipes(texts, options);
}

Workload::Workload(const Arguments& arguments, std::vector<recipe::Recipe> recipes, Delivery delivery,
                   const Cancellation& cancel)
    : recipes_(std::move(recipes)),
      locks_(recipes_, lock_policy(arguments)),
      store_(cache_dir(arguments), cancel),
      fetcher_(store_, fetch_settings(arguments)),
      services_{.executor = [this]() -> sandbox::Executor& { return executor(); },
                .fetcher = fetcher_,
                .offline = fetcher_.settings().offline,
                .engine_options = engine_choice(arguments).options},
      destination_(arguments.value("--out").value_or("wheelhouse")),
      options_{.pythons = chosen_pythons(arguments),
               .left_out = locks_.paths(),
               .destination = delivery == Delivery::on ? &destination_ : nullptr,
               .local_sources = &local_sources_,
               .run_time = std::time(nullptr)},
      engine_choice_(engine_choice(arguments)) {
  std::vector<fs::path>& left_out = options_.left_out;
  left_out.insert(left_out.end(),
                  {destination_.folder(), report_dir(arguments), cache_dir(arguments), state_dir(arguments)});
  // The run's own log, if the shell sends it to a file in the source.
  left_out.insert(left_out.end(), {"/proc/self/fd/1", "/proc/self/fd/2"});
  for (const recipe::Recipe& recipe : recipes_) {
    // An edit of the recipe reaches the keys of the steps that it concerns; it is no edit of the source.
    left_out.insert(left_out.end(), {recipe.path, recipe::lock_path_for(recipe.path)});
    if (recipe.publish) left_out.push_back(recipe.publish->dir.value_or(recipe.path));
  }
  for (fs::path& path : left_out) path = fs::absolute(path);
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
  locks_.take_plan(plan_);
}

void Workload::resolve(const Oracle& oracle) {
  for (bool learned = true; learned;) {
    const std::vector<plan::Query> queries = plan_.ready_queries();
    if (queries.empty()) return;
    std::vector<plan::StepId> steps;
    steps.reserve(queries.size());
    for (const plan::Query& query : queries) steps.push_back(query.step);
    const std::vector<std::optional<Digest>> outputs = oracle(plan_, steps);
    learned = false;
    for (std::size_t i = 0; i < queries.size(); ++i) {
      const std::optional<Digest>& output = outputs[i];
      if (!output) continue;
      locks_.take_answer(queries[i], steps::read_answer(store_, *output));
      learned = true;
    }
    if (learned) replan();
  }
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

}  // namespace ww::cli
