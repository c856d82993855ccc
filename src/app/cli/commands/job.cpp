// `wheelworks job`: what `build --cluster` runs on a node. It speaks cluster/protocol.h on its standard
// streams.
#include "app/cli/options.h"
#include "app/cli/request.h"
#include "exec/cluster/node.h"

namespace ww::cli {
namespace {

int run_job(const Arguments& arguments) {
  return cluster::serve_job({.caches = arguments.value("--cluster-cache"),
                             .shared_cache = shared_cache_address(arguments),
                             .engine = engine_choice(arguments)});
}

const Registration job_command(
    {.name = "job",
     .summary = "Run one step on a node; `build --cluster` starts it",
     .options = joined({engine_options(), remote_cache_options(), {node_cache_option, ca_file_option}}),
     .run = run_job});

}  // namespace
}  // namespace ww::cli
