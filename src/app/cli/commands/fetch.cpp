// `wheelworks fetch`: brings every input into the cache.
#include "app/cli/options.h"
#include "app/cli/request.h"
#include "app/run/pinned_inputs.h"
#include "app/run/supervise.h"

namespace ww::cli {
namespace {

int fetch_inputs(const Arguments& arguments) {
  return run::supervise(request_from(arguments), run::fetch_inputs);
}

const Registration fetch_command({.name = "fetch",
                                  .summary = "Download every input, so that `build --offline` works",
                                  .example = "--locked",
                                  .operands = recipe_operands,
                                  .options = session_options(),
                                  .run = fetch_inputs});

}  // namespace
}  // namespace ww::cli
