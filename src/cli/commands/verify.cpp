#include <fmt/core.h>

#include "base/text.h"
#include "cli/session.h"
#include "steps/compare.h"

namespace ww::cli {
namespace {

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

// Returns a line for each product that came out the same, and throws if any did not.
std::string build_twice(Session& session) {
  session.resolve_and_save();
  const plan::Plan& plan = session.plan();
  const std::vector<plan::StepId> goals =
      plan.products.empty() ? engine::all_steps(plan.graph) : plan.products;
  const engine::Outcomes first = session.run_steps(goals);
  std::vector<plan::StepId> built = goals;
  std::erase_if(built, [&](plan::StepId id) { return !engine::output_of(first, id); });
  const engine::Outcomes second = session.run_steps_again(built);

  std::string same;
  std::vector<std::string> differences;
  for (const plan::StepId id : built) {
    const std::optional<Digest> before = engine::output_of(first, id);
    const std::optional<Digest> after = engine::output_of(second, id);
    if (!before || !after) continue;
    const engine::Step& step = plan.graph[index_of(id)];
    if (before == after && step.traits.reuse != engine::Reuse::always)
      same += fmt::format("reproducible: {}\n", step.info.name);
    for (const std::string& line : steps::compare_outputs(session.workload().store(), *before, *after)) {
      differences.push_back(fmt::format("  {}: {}", step.info.name, line));
    }
  }
  if (differences.empty()) return same;
  throw Error(Fault::step, "a second build gave different bytes:\n" + join(differences, "\n"),
              fmt::format("the builds parted at {}; look there for times, random names and unordered lists",
                          join(culprits(plan.graph, first, second), ", ")));
}

int verify(const Arguments& arguments) {
  std::string verdict;
  const int exit_code = Session::run(arguments, Reporting::Kind::lesser,
                                     [&](Session& session) { verdict = build_twice(session); });
  if (!arguments.has("--quiet")) print(verdict);
  return exit_code;
}

Command describe_verify() {
  return {.name = "verify",
          .summary = "Build again without cached results, and name whatever differs",
          .operands = recipe_operands(),
          .options = session_options(),
          .run = verify};
}

const Registration verify_registration(describe_verify);

}  // namespace
}  // namespace ww::cli
