#include "app/run/local_inputs.h"

#include <fmt/core.h>

#include <algorithm>

#include "app/run/source_commits.h"
#include "core/base/text.h"

namespace ww::run {
namespace {

// The commit stands for a checkout that is the recipe's own source, and replay_warnings() speaks of a run
// that built uncommitted changes.
bool is_judged_by_commit(const engine::StepInfo& snapshot, const recipe::Recipe& recipe,
                         const report::RecipeRecord& record) {
  const auto commit = record.pins.find("source: commit");
  if (commit == record.pins.end()) return false;
  const auto is_its_source = [&](const recipe::Variant& variant) {
    return snapshot.title == join_names({"snapshot", variant.label, "source"}, " ");
  };
  return commit->second.ends_with("-dirty") || std::ranges::any_of(recipe.variants, is_its_source);
}

std::vector<std::string> changed_snapshots(const report::Run& past, const recipe::Recipe& recipe,
                                           const report::RecipeRecord& record, Session& session) {
  std::map<StepId, Digest> expected;
  for (const report::StepRecord& step : past.steps) {
    const bool is_snapshot = !step.info.has_shell && step.info.name.starts_with(recipe.name + "/snapshot-");
    const auto planned = session.plan().by_name.find(step.info.name);
    if (!is_snapshot || !step.outcome.output || planned == session.plan().by_name.end()) continue;
    if (!is_judged_by_commit(session.plan().graph[index_of(planned->second)].info, recipe, record))
      expected[planned->second] = *step.outcome.output;
  }
  std::vector<std::string> changed;
  for (const auto& [step, digest] : expected) {
    const std::optional<Digest> taken =
        engine::output_of(session.run_steps(session.plan().graph, {step}), step);
    const std::string& title = session.plan().graph[index_of(step)].info.title;
    if (taken && *taken != digest) changed.push_back(title.substr(title.find(' ') + 1));
  }
  return changed;
}

}  // namespace

std::map<std::string, std::string> patch_digests(const recipe::Recipe& recipe) {
  std::map<std::string, std::string> digests;
  for (const recipe::Variant& variant : recipe.variants) {
    for (const recipe::Source* source : sources_of(variant)) {
      for (const recipe::Patch& patch : source->patches) {
        digests["patches: " + patch.path.lexically_relative(recipe.folder).native()] =
            Digest::of(patch.text).hex();
      }
    }
  }
  return digests;
}

void require_local_inputs_of(const report::Run& past, Session& session) {
  for (const report::RecipeRecord& record : past.recipes) {
    const auto& recipes = session.workload().recipes();
    const auto recipe = std::ranges::find(recipes, record.info.name, &recipe::Recipe::name);
    if (recipe == recipes.end()) continue;
    std::vector<std::string> changed = changed_snapshots(past, *recipe, record, session);
    for (const auto& [name, digest] : patch_digests(*recipe)) {
      const auto before = record.pins.find(name);
      if (before != record.pins.end() && before->second != digest)
        changed.push_back(name.substr(name.find(' ') + 1));
    }
    if (changed.empty()) continue;
    throw Error(Fault::input,
                fmt::format("local files of {} have changed since the replayed run: {}", recipe->name,
                            list_some(changed)),
                "bring them back as they were then; only folders of the source's own checkout are rewound");
  }
}

}  // namespace ww::run
