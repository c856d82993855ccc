// Decides whether a run may prune, and which of the older wheels are its own to remove.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "app/run/goals.h"
#include "app/run/recipes.h"
#include "core/base/log.h"
#include "core/base/process.h"
#include "core/base/stop_scope.h"
#include "core/base/text.h"
#include "reporting/history/history.h"
#include "steps/release/old_wheels.h"

namespace ww::run {
namespace {

// Only a whole, good run has met all of the recipes' inputs, and has wheels that are as good as the old ones.
std::optional<std::string> why_not_to_prune(Session& session, const engine::Outcomes& outcomes,
                                            bool is_shard) {
  const auto was_ignored = [](const auto& each) { return each && each->status == engine::Status::ignored; };
  if (session.request().skips_tests) return "--no-test leaves the new wheels untested";
  if (is_shard || !session.request().only.empty() ||
      leaves_builds_out(session.request(), session.workload().recipes()))
    return "this run built only a part";
  if (std::ranges::any_of(outcomes, was_ignored)) return "a failure was ignored";
  return std::nullopt;
}

// Every file that came into the run from outside: as a source, a download or a package. It does not matter
// how the recipe, the command line or pip's settings led to it.
class RunInputs {
 public:
  RunInputs(Session& session, const engine::Outcomes& outcomes) {
    const engine::Graph& graph = session.plan().graph;
    for (const StepId id : engine::all_steps(graph)) {
      const engine::Step& step = graph[engine::index_of(id)];
      const std::optional<Digest> output = engine::output_of(outcomes, id);
      if (!output || !step.info.meets_world || step.operation->effects().writes_host) continue;
      const store::Tree tree = session.workload().store().read_tree(*output);
      for (const auto& [path, entry] : tree.entries()) {
        if (entry.is_file()) digests_by_size_[entry.blob.size].insert(entry.blob.digest);
      }
    }
    for (const recipe::Recipe& recipe : session.workload().recipes()) {
      const lock::Lock used = session.workload().locks().used(recipe.name);
      for (const auto& [name, entry] : used.entries) {
        for (const lock::PinnedFile& file : entry.files) pinned_names_.insert(file.file);
      }
    }
  }

  // A folder may hold a year of wheels, so one is read only if its size fits.
  bool include(const fs::path& file) const {
    if (pinned_names_.contains(file.filename())) return true;
    const auto same_size = digests_by_size_.find(fs::file_size(file));
    return same_size != digests_by_size_.end() && same_size->second.contains(digest_of_file(file));
  }

 private:
  std::map<std::uint64_t, std::set<Digest>> digests_by_size_;
  std::set<std::string> pinned_names_;
};

// Whether an earlier run built `recipe` as this one does. Other variables or another lock may well mean
// another line of versions.
bool is_same_job(const report::Run& now, const report::Run& earlier, const std::string& recipe) {
  const auto has_same = [&](const char* option) {
    return std::ranges::is_permutation(now.option_values(option), earlier.option_values(option));
  };
  const auto releases_in = [](const report::Run& run) {
    std::vector<std::string> named = run.arguments;
    std::erase_if(named, [](const std::string& argument) { return !argument.starts_with("pypi:"); });
    return named;
  };
  return now.recipe(recipe).info.path == earlier.recipe(recipe).info.path &&
         releases_in(now) == releases_in(earlier) && has_same("--set") && has_same("--lock") &&
         has_same("--config-file");
}

// Those of `paths` in `folder` that this job was the last to deliver. A wheel does not say whose it is, but
// the history does.
std::set<std::string> delivered_by_this_job(Session& session, const fs::path& folder,
                                            const std::vector<std::string>& paths) {
  constexpr std::int64_t most_runs = 1000;
  const Request& request = session.request();
  std::set<std::string> own;
  if (paths.empty()) return own;
  report::Run now{.arguments = request.as_typed};
  for (const engine::RecipeInfo& info : infos_of(session.workload().recipes()))
    now.recipes.push_back({.info = info});
  std::map<fs::path, std::string> unknown;
  for (const std::string& path : paths) unknown[fs::weakly_canonical(fs::absolute(folder / path))] = path;
  try {
    for (const history::RunEntry& entry : history::History::list(request.state_dir, most_runs)) {
      if (unknown.empty()) break;
      StopScope::check();
      const report::Run earlier = entry.load();
      for (const engine::FileDelivered& file : earlier.files) {
        std::error_code unreadable;
        const auto found = unknown.extract(
            fs::weakly_canonical(fs::absolute(fs::path(earlier.working_dir) / file.path), unreadable));
        const report::StepRecord* step = found ? earlier.find_step(file.step) : nullptr;
        if (step != nullptr && is_same_job(now, earlier, step->info.recipe)) own.insert(found.mapped());
      }
    }
  } catch (const Error& error) {
    if (error.fault() == Fault::cancelled) throw;
    log_debug(error.message());
  }
  return own;
}

}  // namespace

void prune_old_wheels(Session& session, const engine::Outcomes& outcomes, bool is_shard) {
  const Request& request = session.request();
  if (const std::optional<std::string> reason = why_not_to_prune(session, outcomes, is_shard)) {
    if (request.prunes) session.note("nothing is pruned, because " + *reason);
    return;
  }
  const StopScope scope(session.cancellation());
  std::optional<RunInputs> inputs;
  const auto is_input = [&](const fs::path& file) {
    if (!inputs) inputs.emplace(session, outcomes);
    return inputs->include(file);
  };
  const fs::path& folder = session.workload().destination().folder();
  release::OldWheels old = release::find_old_wheels(session.workload().destination(), is_input);
  if (request.prunes && !old.unmatched.empty()) {
    session.note(
        fmt::format("old wheels stay in {}, because this run has made none with their tags and label: {}",
                    folder.native(), list_some(old.unmatched)));
  }
  const std::set<std::string> own = delivered_by_this_job(session, folder, old.replaced);
  std::vector<std::string> of_others = old.replaced;
  std::erase_if(of_others, [&](const std::string& path) { return own.contains(path); });
  std::erase_if(old.replaced, [&](const std::string& path) { return !own.contains(path); });
  if (request.prunes && !of_others.empty()) {
    session.note(
        fmt::format("old wheels stay in {}, because the history does not show that this job made them: {}",
                    folder.native(), list_some(of_others)));
  }
  if (old.replaced.empty()) return;
  if (!request.prunes) {
    session.note(fmt::format("{} also holds older wheels, which --prune removes: {}", folder.native(),
                             list_some(old.replaced)));
    return;
  }
  for (const std::string& path : old.replaced) fs::remove(folder / path);
  session.note(
      fmt::format("removed what earlier runs left in {}: {}", folder.native(), list_some(old.replaced)));
}

}  // namespace ww::run
