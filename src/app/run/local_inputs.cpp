#include "app/run/local_inputs.h"

#include <fmt/core.h>

#include <algorithm>

#include "app/run/source_commits.h"
#include "core/base/text.h"

namespace ww::run {
namespace {

// The name of a patch's pin in report.json starts with this.
const std::string patch_pin = "patches: ";

// The commit stands for a checkout that is the recipe's own source, and replay_warnings() speaks of a run
// that built uncommitted changes.
bool is_judged_by_commit(const std::set<lock::Key>& sources, const recipe::Recipe& recipe,
                         const report::Run& past) {
  const std::map<std::string, std::string>& pins = past.recipe(recipe.name).pins;
  const auto commit = pins.find("source: commit");
  if (commit == pins.end()) return false;
  // A run records the commit of the first record's checkout alone.
  const SourceCommits recorded(recipe, recipe.variants.front());
  const auto is_its_source = [&](const recipe::Variant& variant) {
    return sources.contains({.kind = lock::Kind::source, .owner = variant.label}) &&
           SourceCommits(recipe, variant).shares_checkout_with(recorded);
  };
  return commit->second.ends_with("-dirty") || std::ranges::any_of(recipe.variants, is_its_source);
}

std::vector<std::string> changed_snapshots(const report::Run& past, const recipe::Recipe& recipe,
                                           Session& session) {
  const planner::Plan& plan = session.plan();
  std::vector<std::string> changed;
  for (const auto& [step, sources] : plan.origins) {
    const engine::StepInfo& info = plan.graph[index_of(step)].info;
    if (info.recipe != recipe.name || info.host_use != engine::HostUse::reads) continue;
    const report::StepRecord* before = past.find_step(info.name);
    if (before == nullptr || !before->outcome.output || is_judged_by_commit(sources, recipe, past)) continue;
    const std::optional<Digest> taken = engine::output_of(session.run_steps(plan.graph, {step}), step);
    if (taken && taken != before->outcome.output) changed.push_back(sources.begin()->name());
  }
  return changed;
}

}  // namespace

std::map<std::string, std::string> patch_digests(const recipe::Recipe& recipe) {
  std::map<std::string, std::string> digests;
  for (const recipe::Variant& variant : recipe.variants) {
    for (const recipe::Source* source : sources_of(variant)) {
      for (const recipe::Patch& patch : source->patches) {
        digests[patch_pin + patch.path.lexically_relative(recipe.folder).native()] =
            Digest::of(patch.text).hex();
      }
    }
  }
  return digests;
}

void require_local_inputs_of(const report::Run& past, Session& session) {
  for (const recipe::Recipe& recipe : session.workload().recipes()) {
    const report::RecipeRecord& record = past.recipe(recipe.name);
    std::vector<std::string> changed = changed_snapshots(past, recipe, session);
    for (const auto& [name, digest] : patch_digests(recipe)) {
      const auto before = record.pins.find(name);
      if (before != record.pins.end() && before->second != digest)
        changed.push_back(name.substr(patch_pin.size()));
    }
    if (changed.empty()) continue;
    throw Error(Fault::input,
                fmt::format("local files of {} have changed since the replayed run: {}", recipe.name,
                            list_some(changed)),
                "bring them back as they were then; only folders of the source's own checkout are rewound");
  }
}

}  // namespace ww::run
