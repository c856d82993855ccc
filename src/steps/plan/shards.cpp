#include "steps/plan/shards.h"

#include "core/base/text.h"

namespace ww::plan {
namespace {

// A step has a shard's number, or one of these.
constexpr unsigned wherever_needed = 0;
constexpr unsigned no_one_shard = UINT32_MAX;

std::string target_of(const engine::Step& step) {
  return step.info.target.empty() ? "" : step.info.recipe + "/" + step.info.target;
}

// Deals the targets out in the order of their names.
std::map<std::string, unsigned> deal_targets(const planner::Plan& plan, unsigned count, unsigned& dealt) {
  std::map<std::string, std::string> leaders;
  for (const StepId step : plan.indivisible) {
    const engine::Step& follower = plan.graph[index_of(step)];
    const std::string leader = target_of(plan.graph[index_of(follower.inputs.begin()->second)]);
    leaders[target_of(follower)] = leader;
    for (const auto& [name, input] : follower.inputs)
      leaders[target_of(plan.graph[index_of(input)])] = leader;
  }
  std::map<std::string, unsigned> shards;
  for (const engine::Step& step : plan.graph) shards[target_of(step)] = wherever_needed;
  for (auto& [target, shard] : shards) {
    const bool follows = leaders.contains(target) && leaders.at(target) != target;
    if (!target.empty() && !follows) shard = (dealt++ % count) + 1;
  }
  for (const auto& [target, leader] : leaders) shards[target] = shards.at(leader);
  return shards;
}

unsigned choose_shard(const engine::Step& step, unsigned own, const std::vector<unsigned>& shard_of) {
  unsigned place = own;
  for (const StepId need : step.needs()) {
    const unsigned theirs = shard_of[index_of(need)];
    if (theirs == no_one_shard) return no_one_shard;
    if (own != wherever_needed || theirs == wherever_needed) continue;
    if (place != wherever_needed && place != theirs) return no_one_shard;
    place = theirs;
  }
  return place;
}

}  // namespace

std::optional<Shard> Shard::parse(std::string_view text) {
  constexpr std::uint64_t most = 10'000;
  const auto parts = split_once(text, "/");
  if (!parts) return std::nullopt;
  const std::uint64_t number = parse_unsigned(parts->first).value_or(0);
  const std::uint64_t count = parse_unsigned(parts->second).value_or(0);
  if (number == 0 || number > count || count > most) return std::nullopt;
  return Shard{.number = static_cast<unsigned>(number), .count = static_cast<unsigned>(count)};
}

Share share_of(const planner::Plan& plan, Shard shard) {
  unsigned dealt = 0;
  const std::map<std::string, unsigned> targets = deal_targets(plan, shard.count, dealt);
  std::vector<unsigned> shard_of;
  std::vector<bool> is_needed(plan.graph.size());
  for (const engine::Step& step : plan.graph) {
    if (shard_of.emplace_back(choose_shard(step, targets.at(target_of(step)), shard_of)) == no_one_shard)
      continue;
    for (const StepId need : step.needs()) is_needed[index_of(need)] = true;
  }
  // What no target needs, such as a recipe's own steps, is dealt out too.
  for (const auto& [name, step] : plan.by_name) {
    unsigned& place = shard_of[index_of(step)];
    if (place == wherever_needed && !is_needed[index_of(step)]) place = (dealt++ % shard.count) + 1;
  }
  Share share;
  for (const StepId step : engine::all_steps(plan.graph)) {
    if (shard_of[index_of(step)] == shard.number) share.goals.push_back(step);
    if (shard_of[index_of(step)] == no_one_shard) share.left_out.push_back(step);
  }
  return share;
}

}  // namespace ww::plan
