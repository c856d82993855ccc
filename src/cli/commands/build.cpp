#include <fmt/core.h>

#include "base/text.h"
#include "cli/cluster_options.h"
#include "cli/remote_options.h"
#include "cli/session.h"
#include "plan/shards.h"

namespace ww::cli {
namespace {

std::optional<plan::Shard> chosen_shard(const Arguments& arguments) {
  const std::optional<std::string> text = arguments.value("--shard");
  const std::optional<plan::Shard> shard = text ? plan::Shard::parse(*text) : std::nullopt;
  if (text && !shard) {
    throw Error(Fault::input, fmt::format("--shard {}: not a shard", *text),
                "write I/N, where I is from 1 to N: 1/3, 2/3 and 3/3");
  }
  return shard;
}

std::vector<plan::StepId> goals_of(Session& session, plan::Shard shard) {
  const plan::Share share = plan::share_of(session.plan(), shard);
  if (share.goals.empty())
    session.note(fmt::format("shard {}/{} has nothing to build", shard.number, shard.count));
  std::vector<std::string> names;
  for (const plan::StepId id : share.left_out) {
    const engine::Step& step = session.plan().graph[index_of(id)];
    if (step.info.has_shell || step.traits.reuse == engine::Reuse::never) names.push_back(step.info.name);
  }
  if (!names.empty()) {
    session.note("left to a build without --shard, since they need several shards' targets: " +
                 join(names, ", "));
  }
  return share.goals;
}

int build(const Arguments& arguments) {
  const std::optional<plan::Shard> shard = chosen_shard(arguments);
  return Session::run(arguments, Reporting::Kind::build, [&](Session& session) {
    session.resolve_and_save();
    session.run_steps(shard ? goals_of(session, *shard) : engine::all_steps(session.plan().graph));
  });
}

Command describe_build() {
  std::vector<Option> options = session_options();
  options.push_back(
      {.name = "--shard", .value_name = "I/N", .help = "Build only the Ith of N shares of the targets"});
  for (const std::vector<Option>& more : {remote_cache_options(), cluster_options()})
    options.insert(options.end(), more.begin(), more.end());
  return {.name = "build",
          .summary = "Build, repair and test wheels, and run a recipe's other steps",
          .operands = recipe_operands(),
          .options = options,
          .run = build};
}

const Registration build_registration(describe_build);

}  // namespace
}  // namespace ww::cli
