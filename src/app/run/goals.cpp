#include "app/run/goals.h"

#include <fmt/core.h>

#include "app/run/replay.h"
#include "core/base/host.h"
#include "core/base/log.h"
#include "core/base/stop_scope.h"
#include "core/base/text.h"
#include "exec/script/operation.h"
#include "formats/wheel/differences.h"

namespace ww::run {
namespace {

std::vector<StepId> goals_of(Session& session, plan::Shard shard) {
  const plan::Share share = plan::share_of(session.plan(), shard);
  if (share.goals.empty())
    session.note(fmt::format("shard {}/{} has nothing to build", shard.number, shard.count));
  std::vector<std::string> names;
  for (const StepId id : share.left_out) {
    const engine::Step& step = session.plan().graph[index_of(id)];
    if (step.info.has_shell || step.traits.reuse == engine::Reuse::never) names.push_back(step.info.name);
  }
  if (!names.empty()) {
    session.note("left to a build without --shard, since they need several shards' targets: " +
                 join(names, ", "));
  }
  return share.goals;
}

void warn_of_fresh_pins(Session& session, const report::Run& past) {
  for (const recipe::Recipe& recipe : session.workload().recipes()) {
    const auto names = fresh_pins(past, recipe.name, session.workload().locks().used(recipe.name));
    if (names.empty()) continue;
    session.warn({"fresh-pins", recipe.name,
                  fmt::format("the replayed run had not pinned these of {}, so they are today's: {}",
                              recipe.name, list_some(names))});
  }
}

// The steps at which two builds parted: the same inputs gave different outputs.
std::vector<std::string> culprits(const engine::Graph& graph, const engine::Outcomes& first,
                                  const engine::Outcomes& second) {
  std::vector<std::string> names;
  for (std::size_t index = 0; index < graph.size(); ++index) {
    const std::optional<engine::Outcome>& a = first[index];
    const std::optional<engine::Outcome>& b = second[index];
    if (a && b && a->key == b->key && a->output != b->output) names.push_back(graph[index].info.name);
  }
  return names;
}

StepId find_container_step(const planner::Plan& plan, const std::string& name) {
  const std::vector<StepId> found = plan.find(name);
  const auto names = transformed(found, [&](StepId id) { return plan.graph[index_of(id)].info.name; });
  if (found.size() > 1)
    throw Error(Fault::input, fmt::format("'{}' names several steps", name),
                "choose one of " + join(names, ", "));
  if (!plan.graph[index_of(found.front())].info.has_shell) {
    throw Error(Fault::input, fmt::format("{} runs in no sandbox, so it has no shell", names.front()));
  }
  return found.front();
}

}  // namespace

void build(Session& session, const std::optional<plan::Shard>& shard) {
  const std::shared_ptr<const Replay>& replay = session.request().replay;
  if (replay) {
    for (const engine::Finding& warning : replay_warnings(session.workload().recipes(), session.request()))
      session.warn(warning);
  }
  session.resolve_and_save();
  if (replay) require_local_inputs_of(replay->past, session);
  const engine::Outcomes outcomes =
      session.run_goals([&] { return shard ? goals_of(session, *shard) : session.workload().goals(); });
  if (replay) warn_of_fresh_pins(session, replay->past);
  if (!session.finish()) return;
  if (!replay) {
    prune_old_wheels(session, outcomes, shard.has_value());
  } else if (const auto verdict = compare_with_past(*replay, session.workload().destination().delivered())) {
    session.note(*verdict);
  }
}

std::string build_twice(Session& session) {
  session.resolve_and_save();
  const planner::Plan& plan = session.plan();
  const auto goals = [&] { return plan.products.empty() ? engine::all_steps(plan.graph) : plan.products; };
  const engine::Outcomes first = session.run_goals(goals);
  std::vector<StepId> built = goals();
  std::erase_if(built, [&](StepId id) { return !engine::output_of(first, id); });
  const engine::Outcomes second = session.run_steps_again(built);

  const StopScope scope(session.cancellation());
  std::string same;
  std::vector<std::string> differences;
  for (const StepId id : built) {
    const std::optional<Digest> before = engine::output_of(first, id);
    const std::optional<Digest> after = engine::output_of(second, id);
    if (!before || !after) continue;
    const engine::Step& step = plan.graph[index_of(id)];
    if (before == after && step.traits.reuse != engine::Reuse::always)
      same += fmt::format("reproducible: {}\n", step.info.name);
    for (const std::string& line : wheel::compare_outputs(session.workload().store(), *before, *after)) {
      differences.push_back(fmt::format("  {}: {}", step.info.name, line));
    }
  }
  if (differences.empty()) return same;
  throw Error(Fault::step, "a second build gave different bytes:\n" + join(differences, "\n"),
              fmt::format("the builds parted at {}; look there for times, random names and unordered lists",
                          join(culprits(plan.graph, first, second), ", ")));
}

std::optional<PreparedStep> prepare_shell(Session& session, const std::string& name) {
  session.resolve_and_save();
  const engine::Step& step = session.plan().graph[index_of(find_container_step(session.plan(), name))];
  const auto inputs = transformed(step.inputs, [](const auto& input) { return input.second; });
  const engine::Outcomes outcomes = session.run_steps(session.plan().graph, inputs);
  const engine::Manifest manifest =
      engine::manifest_of(step, [&](StepId id) { return engine::output_of(outcomes, id); });
  if (manifest.inputs.size() != step.inputs.size()) return std::nullopt;
  return PreparedStep{.step = step, .manifest = manifest};
}

int open_shell(Session& session, const PreparedStep& prepared, const std::optional<std::string>& command) {
  return dynamic_cast<const script::ScriptOperation&>(*prepared.step.operation)
      .open_shell({.info = prepared.step.info,
                   .store = session.workload().store(),
                   .inputs = prepared.manifest.inputs,
                   .cancel = session.cancellation(),
                   .jobs = usable_cores(),
                   .log = print_error,
                   .emit = [](const engine::EventBody&) {},
                   .key = prepared.manifest.key()},
                  command);
}

}  // namespace ww::run
