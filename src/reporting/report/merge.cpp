#include "reporting/report/merge.h"

#include <algorithm>

#include "core/base/lists.h"

namespace ww::report {
namespace {

int weight_of(const StepRecord& step) {
  if (step.failed()) return 3;
  if (step.outcome.changed) return 2;
  return step.passed() ? 1 : 0;
}

// A failed step is what a reader must hear of first, whatever stopped the other shards.
int gravity_of(const engine::RunFinished& end) {
  return end.exit_code == 0 ? 0 : end.exit_code == 1 ? 2 : 1;
}

StepRecord delayed(StepRecord step, double seconds) {
  step.planned += seconds;
  if (step.started) *step.started += seconds;
  if (step.finished) *step.finished += seconds;
  return step;
}

// The command that would have built them all.
std::vector<std::string> without_shard(const std::vector<std::string>& arguments) {
  std::vector<std::string> rest;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const bool is_value = i > 0 && arguments[i - 1] == "--shard";
    if (!is_value && arguments[i] != "--shard" && !arguments[i].starts_with("--shard="))
      rest.push_back(arguments[i]);
  }
  return rest;
}

template <class Item, class Identify>
void add_new(std::vector<Item>& all, const std::vector<Item>& more, Identify identify) {
  for (const Item& item : more) {
    const auto same = [&](const Item& known) { return identify(known) == identify(item); };
    if (std::ranges::none_of(all, same)) all.push_back(item);
  }
}

void add_recipes(Run& merged, const Run& run) {
  add_new(merged.recipes, run.recipes, [](const RecipeRecord& recipe) { return recipe.info.name; });
  for (const RecipeRecord& recipe : run.recipes) {
    const RecipeRecord& known = merged.recipe(recipe.info.name);
    if (known.info.digest != recipe.info.digest || known.pins != recipe.pins) {
      merged.notes.push_back(
          {.text = "the shards built " + recipe.info.name + " from different recipes or pins; use --locked"});
    }
  }
}

}  // namespace

Run merge_runs(const std::vector<Run>& runs) {
  const Run& earliest = *std::ranges::min_element(runs, {}, &Run::unix_millis);
  Run merged{.unix_millis = earliest.unix_millis,
             .version = earliest.version,
             .arguments = without_shard(earliest.arguments),
             .jobs = 0,
             .date = earliest.date,
             .working_dir = earliest.working_dir};
  std::unordered_map<std::string, std::size_t> places;
  for (const Run& run : runs) {
    const double delay = static_cast<double>(run.unix_millis - merged.unix_millis) / 1000;
    merged.seconds = std::max(merged.seconds, delay + run.seconds);
    merged.jobs += run.jobs;
    if (gravity_of(run.end) > gravity_of(merged.end)) merged.end = run.end;
    for (const StepRecord& step : run.steps) {
      const auto [place, is_new] = places.try_emplace(step.info.name, merged.steps.size());
      if (is_new) merged.steps.emplace_back();
      StepRecord& known = merged.steps[place->second];
      if (is_new || weight_of(step) > weight_of(known)) known = delayed(step, delay);
    }
    add_recipes(merged, run);
    append(merged.notes, run.notes);
    // Every shard lists the wheels that none of them could plan.
    const std::vector<ReleaseRow> earlier = merged.release;
    std::ranges::copy_if(run.release, std::back_inserter(merged.release),
                         [&](const ReleaseRow& row) { return !contains(earlier, row); });
    add_new(merged.failed_locations, run.failed_locations,
            [](const engine::LocationFailed& it) { return std::tie(it.step, it.location, it.reason); });
    add_new(merged.files, run.files,
            [](const engine::FileDelivered& it) { return std::tie(it.path, it.digest); });
  }
  add_new(merged.notes, std::exchange(merged.notes, {}),
          [](const engine::Notice& it) { return std::tie(it.step, it.text); });
  return merged;
}

}  // namespace ww::report
