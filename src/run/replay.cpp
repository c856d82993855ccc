#include "run/replay.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "run/source_commits.h"

namespace ww::run {
namespace {

std::string title_of(const report::Run& past) {
  return past.number ? fmt::format("run {}", *past.number) : "the replayed run";
}

const report::RecipeRecord& record_in(const report::Run& past, const recipe::Recipe& recipe) {
  const auto found =
      std::ranges::find(past.recipes, recipe.name, [](const auto& each) { return each.info.name; });
  if (found != past.recipes.end()) return *found;
  throw Error(
      Fault::input,
      fmt::format("{} built {}, and not {}", title_of(past), join(past.recipe_names(), ", "), recipe.name),
      "name that run's recipes after `build`");
}

}  // namespace

std::map<std::string, lock::Lock> locks_of(const report::Run& past) {
  std::map<std::string, lock::Lock> locks;
  for (const report::RecipeRecord& recipe : past.recipes) {
    locks[recipe.info.name] =
        recipe.lock_text.empty() ? lock::Lock{} : lock::parse_lock(recipe.lock_text, "the run's lock");
  }
  return locks;
}

void rewind_recipes(std::vector<recipe::Recipe>& recipes, const report::Run& past) {
  for (const recipe::Recipe& recipe : recipes) {
    if (record_in(past, recipe).lock_text.empty()) {
      throw Error(Fault::input, fmt::format("the lock of {} in {} is missing", recipe.name, title_of(past)),
                  "a run that was stopped may have saved none; otherwise, give its whole report folder");
    }
    std::vector<SourceCommits> sources;
    for (const recipe::Variant& variant : recipe.variants) {
      sources.emplace_back(
          recipes,
          engine::StepInfo{.name = fmt::format("{}/{}/", recipe.name, variant.label), .recipe = recipe.name});
    }
    // A run records the commit of the first record's checkout.
    const SourceCommits& first = sources.front();
    if (!first.has_checkout_moved_since(past)) continue;
    for (const SourceCommits& source : sources) {
      if (source.shares_checkout_with(first)) source.set_commit(recipes, first.commit_in(past));
    }
  }
}

std::vector<std::string> replay_warnings(const std::vector<recipe::Recipe>& recipes,
                                         const report::Run& past) {
  std::vector<std::string> warnings;
  for (const recipe::Recipe& recipe : recipes) {
    if (record_in(past, recipe).info.digest != recipe.digest)
      warnings.push_back(fmt::format("the recipe of {} has changed since {}", recipe.name, title_of(past)));
    if (SourceCommits(recipes, {.recipe = recipe.name}).was_dirty_in(past)) {
      warnings.push_back(
          fmt::format("{} built uncommitted changes of {}, so its files are taken as they are now",
                      title_of(past), recipe.name));
    }
  }
  return warnings;
}

std::optional<std::string> compare_with_past(const Replay& replay,
                                             const std::map<std::string, Digest>& delivered) {
  std::map<std::string, Digest> unseen;
  for (const engine::FileDelivered& file : replay.past.files) {
    // An exported file may be a wheel too, and is no delivery.
    const bool is_delivery = file.step.ends_with("/deliver");
    if (is_delivery && file.path.ends_with(".whl")) unseen[fs::path(file.path).filename()] = file.digest;
  }
  std::size_t same = 0;
  std::vector<std::string> differences;
  for (const auto& [name, digest] : delivered) {
    if (!name.ends_with(".whl")) continue;
    const auto before = unseen.extract(name);
    if (before && before.mapped() == digest) {
      ++same;
    } else if (before) {
      differences.push_back(name + " has other bytes");
    } else if (replay.past.end.exit_code == 0) {
      differences.push_back(name + " is new");
    }
  }
  for (const auto& [name, digest] : unseen) {
    if (replay.wants_all_wheels) differences.push_back(name + " is missing");
  }
  if (!differences.empty()) {
    throw Error(
        Fault::step,
        fmt::format("the wheels are not those of {}: {}", title_of(replay.past), list_some(differences)),
        "take the recipe, the local files and the wheelworks of that time; `wheelworks verify` shows "
        "whether the build is reproducible");
  }
  if (same == 0) return std::nullopt;
  return fmt::format("the same bytes as in {}: {}", title_of(replay.past), count_of(same, "wheel"));
}

}  // namespace ww::run
