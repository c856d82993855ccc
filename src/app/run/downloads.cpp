#include "app/run/downloads.h"

#include <algorithm>

#include "exec/downloads/fetch_ahead.h"
#include "exec/downloads/file_request.h"
#include "exec/downloads/pinned_repository.h"

namespace ww::run {
namespace {

std::vector<StepId> pinning_steps(const engine::Graph& graph) {
  std::vector<StepId> steps = engine::all_steps(graph);
  std::erase_if(steps, [&](StepId id) {
    return graph[index_of(id)].operation->effects().network != engine::Network::proxied;
  });
  return steps;
}

lock::DownloadPins& pins_of(Session& session, const std::string& recipe) {
  return *session.workload().locks().answers().at(recipe).downloads;
}

// A lock keeps no URL's query and no login, so for such a file only the step knows how to ask.
bool must_run_to_fetch(Session& session, const lock::Lock& pins) {
  return std::ranges::any_of(pins.entries, [&](const auto& pin) {
    if (pin.first.kind != lock::Kind::download)
      return downloads::only_script_can_clone(session.workload().fetcher(), pin.first, pin.second,
                                              session.cancellation());
    const lock::PinnedResponse pinned = lock::PinnedResponse::from(pin.second);
    return pinned.file && !downloads::can_ask_again(pin.first, pinned) &&
           !session.workload().fetcher().find(pinned.file->file, pinned.file->sha256, {},
                                              session.cancellation());
  });
}

engine::Step fetching_step(Session& session, const std::string& recipe, const lock::Lock& pins) {
  const auto fetch = [&world = session.workload().world(), pins](const engine::StepContext& context) {
    return downloads::fetch_ahead(world, pins, context, downloads::OnMiss::fail);
  };
  engine::Step step{.info = {.name = recipe + "/fetch-downloads",
                             .recipe = recipe,
                             .title = "fetch the scripts' downloads"},
                    .operation = engine::make_operation("fetch downloads", downloads::as_settings(pins),
                                                        fetch, engine::downloads),
                    .rerun = engine::Rerun::always};
  const engine::Graph& graph = session.plan().graph;
  for (const engine::Step& each : graph) {
    if (const auto pip = each.inputs.find(downloads::pip_input);
        pip != each.inputs.end() && step.inputs.empty())
      step.inputs.insert(*pip);
  }
  return step;
}

}  // namespace

bool pin_downloads(Session& session) {
  const engine::Outcomes outcomes = session.run_goals([&] { return pinning_steps(session.plan().graph); });
  const std::vector<StepId> steps = pinning_steps(session.plan().graph);
  for (const auto& [recipe, keys] : session.pinning_keys()) {
    std::map<std::string, std::vector<std::string>> unused;
    for (const auto& [step, key] : keys)
      unused[step] = engine::unused_settings(session.workload().store(), key);
    pins_of(session, recipe).drop(unused);
  }
  return std::ranges::all_of(steps, [&](StepId id) {
    return outcomes[index_of(id)].value_or(engine::Outcome{.status = engine::Status::blocked}).status <=
           engine::Status::skipped;
  });
}

void fetch_inputs(Session& session) {
  session.workload().store().check_trees_fully();
  session.resolve_and_save();
  engine::Graph graph = session.plan().graph;
  std::vector<StepId> goals = session.plan().downloads();
  for (const StepId id : pinning_steps(graph)) {
    engine::Step& step = graph[index_of(id)];
    const std::optional<lock::Lock> pins = pins_of(session, step.info.recipe).of_step(step.info.name);
    if (pins && !must_run_to_fetch(session, *pins)) continue;
    // The cache may have the step's result, and yet lack the file.
    step.is_forced = step.is_forced || pins;
    goals.push_back(id);
  }
  session.run_steps(graph, goals);

  goals.clear();
  for (const recipe::Recipe& recipe : session.workload().recipes()) {
    const lock::Lock pins = pins_of(session, recipe.name).used();
    const auto is_download = [](const auto& pin) { return pin.first.is_download(); };
    if (std::ranges::any_of(pins.entries, is_download))
      goals.push_back(engine::append(graph, fetching_step(session, recipe.name, pins)));
  }
  session.run_steps(graph, goals);
}

}  // namespace ww::run
