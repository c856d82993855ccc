#include "run/aftermath.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/log.h"
#include "diagnose/printable.h"
#include "history/history.h"
#include "report/folder.h"
#include "report/json.h"
#include "report/recap.h"
#include "run/bisect.h"
#include "run/deadline.h"
#include "run/session.h"

namespace ww::run {
namespace {

void bisect_new_failure(const Request& request, report::Run& run) try {
  const auto step = std::ranges::find_if(run.steps, [](const report::StepRecord& each) {
    return each.fails_the_run() && each.trend && each.trend->state == "new" && each.trend->last_good_run &&
           !each.info.meets_world;
  });
  if (step == run.steps.end()) return;
  const std::string finding = bisect(request, run, *step).finding;
  report::write_reports(request.report_dir, run,
                        history::History(request.state_dir).add_bisection(run, step->info.name, finding));
} catch (const std::exception&) {
  // The failure itself must still be shown.
  run.notes.push_back({.text = "it was not bisected: " + current_error().message()});
}

// So that nothing that has just failed is needed for telling of it.
recipe::Recipe only_for_notifying(recipe::Recipe recipe) {
  const recipe::Variant whole = recipe.variants.front();
  recipe.variants = {{.label = whole.label,
                      .images = whole.images,
                      .pythons = whole.pythons,
                      .architectures = whole.architectures,
                      .tools = whole.tools}};
  recipe.publish.reset();
  return recipe;
}

// Returns why it failed.
std::optional<std::string> notify(const Request& build, const recipe::Recipe& recipe, const report::Run& run,
                                  const std::string& change) try {
  Deadline deadline(std::nullopt);
  Cancellation& cancel = deadline.cancellation();
  Request request = request_aside(build, run);
  request.recipes.clear();
  request.pythons.clear();
  request.architectures.clear();
  request.notification = {
      .change = change, .summary = report::format_mail(run, {}), .report_json = report::format_json(run)};
  const report::Run telling = Session::run_aside(request, {only_for_notifying(recipe)}, cancel);
  if (telling.end.exit_code == 0 && !cancel.requested()) return std::nullopt;
  const report::StepRecord* failed = step_to_bisect(telling, "");
  if (failed == nullptr)
    return telling.end.failure.value_or(engine::Failure{.message = "it was stopped"}).message;
  return join_names({failed->cause.value_or(diagnose::Cause{}).text, failed->outcome.log}, "\nlog: ");
} catch (const std::exception&) {
  return current_error().message();
}

}  // namespace

bool conclude_build(const Request& request, const std::vector<recipe::Recipe>& recipes,
                    Reporting& reporting) {
  report::Run& run = reporting.run();
  if (request.bisect_for && run.result() == "failure") bisect_new_failure(request, run);
  reporting.show();
  bool has_told_all = true;
  for (const report::RecipeRecord& record : run.recipes) {
    const recipe::Recipe& recipe = *std::ranges::find(recipes, record.info.name, &recipe::Recipe::name);
    if (record.change.empty() || !recipe.notify) continue;
    const std::optional<std::string> fault = notify(request, recipe, run, record.change);
    if (!fault) continue;
    print_error(diagnose::printable(fmt::format(
        "wheelworks: {}'s `notify` failed, and the next run will try it again: {}\n", recipe.name, *fault)));
    history::History(request.state_dir).keep_untold(record);
    has_told_all = false;
  }
  return has_told_all;
}

}  // namespace ww::run
