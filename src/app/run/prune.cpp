#include "app/run/prune.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/base/process.h"
#include "core/base/text.h"
#include "steps/release/old_wheels.h"

namespace ww::run {
namespace {

// Whether the recipes may have wheels that this run did not come to.
bool is_partial_build(Session& session) {
  const Request& request = session.request();
  const auto is_set = [](const char* variable) { return host_variable(variable).has_value(); };
  const auto is_generated = [](const recipe::Recipe& recipe) { return recipe.variants.front().cibuildwheel; };
  const bool is_chosen_by_variables =
      std::ranges::any_of(session.workload().recipes(), is_generated) &&
      std::ranges::any_of(std::array{"CIBW_BUILD", "CIBW_SKIP", "CIBW_ARCHS", "CIBW_ARCHS_LINUX"}, is_set);
  return !request.only.empty() || !request.pythons.empty() || !request.architectures.empty() ||
         is_chosen_by_variables;
}

// Only a whole, good run has met all of the recipes' inputs, and has wheels that are as good as the old ones.
std::optional<std::string> why_not_to_prune(Session& session, const engine::Outcomes& outcomes,
                                            bool is_shard) {
  const auto was_ignored = [](const auto& each) { return each && each->status == engine::Status::ignored; };
  if (session.request().skips_tests) return "--no-test leaves the new wheels untested";
  if (is_shard || is_partial_build(session)) return "this run built only a part";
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
  const release::OldWheels old = release::find_old_wheels(session.workload().destination(), is_input);
  if (request.prunes && !old.unmatched.empty()) {
    session.note(fmt::format("old wheels stay in {}, because this run has made none with their tags: {}",
                             folder.native(), list_some(old.unmatched)));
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
