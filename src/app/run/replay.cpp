#include "app/run/replay.h"

#include <fmt/core.h>

#include <algorithm>

#include "app/run/source_commits.h"
#include "core/base/text.h"
#include "model/lock/entries.h"

namespace ww::run {
namespace {

std::string title_of(const report::Run& past) {
  return past.number ? fmt::format("run {}", *past.number) : "the replayed run";
}

const report::RecipeRecord& record_in(const report::Run& past, const recipe::Recipe& recipe) {
  const report::RecipeRecord& record = past.recipe(recipe.name);
  if (record.info.name == recipe.name) return record;
  throw Error(
      Fault::input,
      fmt::format("{} built {}, and not {}", title_of(past), join(past.recipe_names(), ", "), recipe.name),
      "name that run's recipes after `build`");
}

// Nothing says whether a step with the network uploads, and what it downloads is not pinned.
bool is_left_out(const recipe::Step& step, const Request& request) {
  const auto names_it = [&](const std::string& name) { return fs::path(name).filename() == step.name; };
  return request.is_build && step.options.network == recipe::Network::host &&
         std::ranges::none_of(request.rerun, names_it);
}

// For a checkout that has moved on, and of which only the commit can be had.
void require_commit_to_suffice(const recipe::Recipe& recipe, const report::Run& past,
                               const SourceCommits& checkout) {
  const auto refuse = [&](const char* reason) {
    throw Error(Fault::input,
                fmt::format("{} cannot be replayed from this checkout of {}: {}", title_of(past), recipe.name,
                            reason),
                fmt::format("check out {}, and replay it there", checkout.commit_in(past)));
  };
  // "*" names no file that the build needs, and every project without a recipe has it.
  const auto is_specific = [](const std::string& pattern) { return pattern != "*" && pattern != "**"; };
  const auto includes_files = [&](const recipe::Variant& each) {
    return std::ranges::any_of(sources_of(each), [&](const recipe::Source* source) {
      return std::ranges::any_of(source->include, is_specific) && checkout.folder_of(*source);
    });
  };
  if (std::ranges::any_of(recipe.variants, includes_files))
    refuse("`source.include` takes files that no commit holds");
  // A project with no recipe gets one from the settings in its work tree.
  if (!fs::exists(recipe.path) && record_in(past, recipe).info.digest != recipe.digest)
    refuse("the project's settings have changed");
}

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

lock::Lock lock_of(const report::Run& past, const std::string& recipe) {
  const std::string& text = past.recipe(recipe).lock_text;
  return text.empty() ? lock::Lock{} : lock::parse_lock(text, "the lock of " + title_of(past));
}

std::map<std::string, lock::Lock> locks_of(const report::Run& past) {
  std::map<std::string, lock::Lock> locks;
  for (const std::string& recipe : past.recipe_names()) locks[recipe] = lock_of(past, recipe);
  return locks;
}

void rewind_recipes(std::vector<recipe::Recipe>& recipes, const Request& request) {
  const report::Run& past = request.replay->past;
  for (recipe::Recipe& recipe : recipes) {
    if (record_in(past, recipe).lock_text.empty()) {
      throw Error(Fault::input, fmt::format("the lock of {} in {} is missing", recipe.name, title_of(past)),
                  "a run that was stopped may have saved none; otherwise, give its whole report folder");
    }
    std::vector<SourceCommits> sources;
    for (recipe::Variant& variant : recipe.variants) {
      for (recipe::Step& step : variant.steps) {
        if (is_left_out(step, request)) step.options.when = recipe::Condition::parse("false", {});
      }
      sources.emplace_back(recipe, variant);
    }
    // A run records the commit of the first record's checkout.
    const SourceCommits& first = sources.front();
    const auto has_moved = [&](const SourceCommits& each) {
      return each.shares_checkout_with(first) && each.has_checkout_moved_since(past);
    };
    if (std::ranges::none_of(sources, has_moved)) continue;
    require_commit_to_suffice(recipe, past, first);
    for (const SourceCommits& source : sources) {
      if (source.shares_checkout_with(first)) source.set_commit(recipes, first.commit_in(past));
    }
  }
}

void refuse_other_pin(const report::Run& past, const std::string& recipe, const lock::Key& entry) {
  if (!lock_of(past, recipe).entries.contains(entry)) return;
  throw Error(
      Fault::input,
      fmt::format("{} no longer asks for what {} pinned as `{}`", recipe, title_of(past), entry.name()),
      "bring back the recipe, and its requirement and constraint files, as they were then");
}

engine::Findings replay_warnings(const std::vector<recipe::Recipe>& recipes, const Request& request) {
  const report::Run& past = request.replay->past;
  engine::Findings warnings;
  for (const recipe::Recipe& recipe : recipes) {
    std::set<std::string> left_out;
    for (const recipe::Variant& variant : recipe.variants) {
      for (const recipe::Step& step : variant.steps) {
        if (is_left_out(step, request)) left_out.insert(step.name);
      }
    }
    for (const std::string& step : left_out) {
      warnings.push_back({"step-left-out", recipe.name + '/' + step,
                          fmt::format("{0}'s step `{1}` is skipped, since with `network: true` it could "
                                      "publish; --rerun {1} runs it",
                                      recipe.name, step)});
    }
    if (record_in(past, recipe).info.digest != recipe.digest)
      warnings.push_back({"recipe-changed", recipe.name,
                          fmt::format("the recipe of {} has changed since {}", recipe.name, title_of(past))});
    if (SourceCommits(recipe, recipe.variants.front()).was_dirty_in(past)) {
      warnings.push_back(
          {"uncommitted-changes", recipe.name,
           fmt::format("{} built uncommitted changes of {}, so its files are taken as they are now",
                       title_of(past), recipe.name)});
    }
  }
  return warnings;
}

std::vector<std::string> fresh_pins(const report::Run& past, const std::string& recipe,
                                    const lock::Lock& used) {
  const lock::Lock pinned = lock_of(past, recipe);
  std::vector<std::string> names;
  for (const auto& [key, entry] : used.entries) {
    // A rewound checkout has these, and the run's own commit.
    if (lock::PinnedCommit::is(entry) || lock::PinnedHistory::is(entry)) continue;
    if (!pinned.entries.contains(key)) names.push_back(key.name());
  }
  return names;
}

std::optional<std::string> compare_with_past(const Replay& replay,
                                             const std::map<std::string, Digest>& delivered) {
  std::map<std::string, Digest> unseen;
  for (const engine::FileDelivered& file : replay.past.files) {
    // An exported file may be a wheel too, and is no delivery.
    if (!file.is_export && file.path.ends_with(".whl")) unseen[fs::path(file.path).filename()] = file.digest;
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
        "take the recipe, the local files, the tags and the wheelworks of that time; `wheelworks verify` "
        "shows "
        "whether the build is reproducible");
  }
  if (same == 0) return std::nullopt;
  return fmt::format("the same bytes as in {}: {}", title_of(replay.past), count_of(same, "wheel"));
}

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
