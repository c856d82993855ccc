#include "app/run/aside.h"

#include "app/run/replay.h"

namespace ww::run {
namespace {

void throw_first_failure(const report::Run& run) {
  for (const report::StepRecord& step : run.steps) {
    if (const auto& failure = step.outcome.failure)
      throw Error(failure->fault, failure->message, failure->hint);
  }
}

}  // namespace

Request request_aside(Request request, const report::Run& past) {
  request.is_build = request.verbose = request.fail_fast = request.no_cache = false;
  request.quiet = request.skips_publishing = true;
  request.only.clear();
  request.rerun.clear();
  request.replay.reset();
  request.comparing.reset();
  request.locks = {.offline = request.locks.offline,
                   .all_platforms = request.locks.all_platforms,
                   .given = locks_of(past)};
  return request;
}

report::Run run_aside(const Request& request, std::vector<recipe::Recipe> recipes, Cancellation& cancel) {
  Workload workload(request, std::move(recipes), cancel);
  Reporting reporting(request, names_of(workload.recipes()));
  Session session(request, workload, reporting, cancel);
  session.events().emit(describe_start(request, workload.recipes()));
  const engine::RunFinished finished =
      session.carry_out([&](Session&) { session.run_goals([&] { return workload.goals(); }); });
  session.report_pins();
  session.events().emit(finished);
  return reporting.run();
}

fs::path fetch_release(Request request, const fs::path& folder) {
  Cancellation cancel;
  request.quiet = true;
  Workload workload(request, load_recipes(request), cancel);
  Reporting reporting(request, names_of(workload.recipes()));
  Session session(request, workload, reporting, cancel);
  session.events().emit(describe_start(request, workload.recipes()));
  std::optional<Digest> fetched;
  // The first plan that has the sdist is as far as this needs to go.
  const auto run_steps = [&](const std::vector<StepId>& steps) {
    engine::Outcomes outcomes = session.run_steps(session.plan().graph, steps);
    for (const auto& [step, sources] : session.plan().origins)
      fetched = fetched ? fetched : engine::output_of(outcomes, step);
    return outcomes;
  };
  const auto run_until_fetched = [&](const std::vector<StepId>& steps) {
    return fetched ? engine::Outcomes(session.plan().graph.size()) : run_steps(steps);
  };
  workload.loop().run({.last = Loop::Stage::queries, .run_steps = run_until_fetched});
  if (!fetched) throw_first_failure(reporting.run());
  const store::Tree sdist = workload.store().read_tree(fetched.value());
  const auto& [name, entry] = *sdist.entries().begin();
  fs::copy_file(workload.store().verified_path(entry.blob.digest), folder / name);
  return folder / name;
}

wheel::Comparison compare_with_index(Request request, const std::vector<fs::path>& wheels) {
  // The recipe is only for its image, whose pip asks the index.
  const recipe::RecipeText text{
      .path = "compare.yaml",
      .text = "name: index\nimage: manylinux2014\npython: 3.13\nsteps: {none: {when: false, run: exit}}\n"};
  Cancellation cancel;
  request.quiet = true;
  request.comparing = {.new_wheels = wheels};
  request.only = {release::comparison_step};
  request.locks.given.emplace()["index"] = {};
  Workload workload(request, recipe::parse_recipes({text}, request.load), cancel);
  Reporting reporting(request, names_of(workload.recipes()));
  Session session(request, workload, reporting, cancel);
  session.events().emit(describe_start(request, workload.recipes()));
  session.run_goals([&] { return workload.goals(); });
  if (const auto& comparison = workload.comparison()) return *comparison;
  throw_first_failure(reporting.run());
  throw Error(Fault::input, "the index has no wheel of this project",
              "name a folder that holds the wheels to compare with");
}

}  // namespace ww::run
