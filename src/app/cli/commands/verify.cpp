// `wheelworks verify`: builds twice, and compares the results.
#include "app/cli/options.h"
#include "app/cli/request.h"
#include "app/run/goals.h"
#include "app/run/supervise.h"

namespace ww::cli {
namespace {

int verify(const Arguments& arguments) {
  std::string verdict;
  const int exit_code = run::supervise(request_from(arguments),
                                       [&](run::Session& session) { verdict = run::build_twice(session); });
  if (!arguments.has("--quiet")) print(verdict);
  return exit_code;
}

const Registration verify_command({.name = "verify",
                                   .summary = "Build again without cached results, and name whatever differs",
                                   .example = ". --python 3.13",
                                   .operands = recipe_operands,
                                   .options = session_options(),
                                   .run = verify});

}  // namespace
}  // namespace ww::cli
