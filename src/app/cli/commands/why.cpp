// `wheelworks why`: names the input that made a step run again.
#include "app/cli/options.h"
#include "app/cli/past_runs.h"
#include "app/cli/request.h"
#include "app/run/workload.h"
#include "core/engine/explain.h"
#include "core/engine/secret_mask.h"

namespace ww::cli {
namespace {

int why(const Arguments& typed) {
  const Arguments arguments = arguments_for_step(typed);
  run::Request request = request_from(arguments);
  request.is_build = true;
  request.inspected_step = typed.operands.front();
  run::Workload workload(request, run::load_recipes(request), Cancellation::never());
  const std::vector<engine::Forecast> forecasts = workload.forecast();
  engine::Journal journal(workload.store(), workload.recipe_infos());
  const auto mask = engine::SecretMask::of_variables(engine::secret_names(workload.plan().graph));
  for (const StepId step : workload.plan().find(typed.operands.front())) {
    print(mask.apply(engine::explain(workload.plan().graph, forecasts, step, workload.store(), journal)));
  }
  return 0;
}

const Registration why_command({.name = "why",
                                .summary = "Name the input that made a step run again, or would",
                                .example = "cp313/build",
                                .operands = step_operands,
                                .options = workload_options(),
                                .run = why});

}  // namespace
}  // namespace ww::cli
