// `wheelworks lock`: pins every input, and drops the pins that are no longer used.
#include "app/cli/options.h"
#include "app/cli/request.h"
#include "app/run/pinned_inputs.h"
#include "app/run/supervise.h"

namespace ww::cli {
namespace {

int lock(const Arguments& arguments) {
  for (const std::string option : {"--python", "--arch"}) {
    if (arguments.has("--upgrade") && arguments.flag_values("--upgrade").empty() && arguments.has(option))
      throw Error(Fault::input, "--upgrade rewrites the whole lock, so it cannot take " + option);
  }
  return run::supervise(request_from(arguments), [&](run::Session& session) {
    const bool complete = session.resolve() && run::pin_downloads(session);
    lock::LockFiles& locks = session.workload().locks();
    if (complete && !locks.is_partial()) {
      locks.save_used_only();
    } else if (complete || !arguments.has("--upgrade")) {
      // An upgrade that fails halfway leaves the old lock, which is whole.
      locks.save_additions();
    }
  });
}

const Registration lock_command(
    {.name = "lock",
     .summary = "Pin every input by digest, and drop pins that are no longer used",
     .example = "--upgrade=setuptools",
     .operands = recipe_operands,
     .options = joined({session_options(), {upgrade_option}}),
     .run = lock});

}  // namespace
}  // namespace ww::cli
