// `wheelworks build`: runs the steps of recipes, and reports on them.
#include <fmt/core.h>

#include "app/cli/options.h"
#include "app/cli/past_runs.h"
#include "app/cli/request.h"
#include "app/run/goals.h"
#include "app/run/supervise.h"

namespace ww::cli {
namespace {

std::optional<plan::Shard> chosen_shard(const Arguments& arguments) {
  const std::optional<std::string> text = arguments.value("--shard");
  if (text && arguments.has("--only"))
    throw Error(Fault::input, "--shard and --only both choose what is built", "leave one out");
  const std::optional<plan::Shard> shard = text ? plan::Shard::parse(*text) : std::nullopt;
  if (text && !shard) {
    throw Error(Fault::input, fmt::format("--shard {}: not a shard", *text),
                "write I/N, where I is from 1 to N: 1/3, 2/3 and 3/3");
  }
  return shard;
}

// A file that an option names may go bad between two nights, which is a break like any other. A fault in the
// rest of the command is thrown again.
int end_with_bad_file(Arguments arguments, const Error& fault) {
  for (const char* option : {"--mirrors", "--ca-file", "--rules", "--system-packages"})
    arguments.options.erase(option);
  run::Request request = request_from(arguments);
  request.is_build = true;
  // The mirror file may have closed the upstream sites.
  request.fetch.mirrors.upstream = false;
  return run::end_with_early_fault(request, {}, fault);
}

int build(Arguments arguments) {
  run::Request request;
  try {
    request = arguments.has("--replay") ? replay_request(arguments) : request_from(arguments);
    request.sign_key_file = arguments.value("--sign-key").value_or("");
    if (arguments.has("--sign-key")) request.sign_key = attestation::Key::load_private(request.sign_key_file);
  } catch (const Error& fault) {
    if (arguments.has("--replay")) throw;
    return end_with_bad_file(arguments, fault);
  }
  const std::optional<plan::Shard> shard = chosen_shard(arguments);
  request.is_build = true;
  request.locks.keeps_unused = true;
  request.holds_back = arguments.has("--hold-back");
  if (request.holds_back &&
      (!arguments.has("--upgrade") || shard || arguments.has("--only") || request.skips_tests))
    throw Error(Fault::input, "--hold-back judges an upgrade by a whole run",
                "give it with --upgrade, and without --shard, --only and --no-test");
  if (arguments.has("--compare")) {
    const std::string place = join(arguments.flag_values("--compare"), ",");
    request.comparing = {.old_place = place.empty() ? std::nullopt : std::optional<fs::path>(place)};
    // A wrong name should not show only after the build.
    std::error_code absent;
    if (!place.empty() && fs::equivalent(fs::absolute(wheel::wheels_at(place).front()).parent_path(),
                                         request.out_dir, absent)) {
      throw Error(Fault::input, "--compare names the folder of --out, whose wheels this run replaces",
                  "copy the old wheels to another folder, or choose another --out");
    }
  }
  request.prunes = arguments.has("--prune");
  request.timeout = arguments.duration("--timeout", std::chrono::milliseconds(1));
  if (arguments.has("--bisect"))
    request.bisect_for = arguments.duration("--bisect-timeout").value_or(std::chrono::minutes(30));
  return run::supervise(request, [&](run::Session& session) {
    if (!request.replay) remember_invocation(arguments, session.workload().recipes());
    run::build(session, shard);
  });
}

const std::vector<Option> build_options{
    {.name = "--only", .value_name = "STEP", .help = "Run only this step and what it needs"},
    {.name = "--rerun", .value_name = "STEP", .help = "Run this step although it is cached"},
    {.name = "--no-test", .help = "Deliver wheels untested, and so publish nothing"},
    {.name = "--no-publish", .help = "Leave out the recipe's `publish`"},
    {.name = "--compare",
     .help = "Fail if users would lose something against the last release, or as --compare=DIR against those "
             "wheels"},
    {.name = "--sign-key",
     .value_name = "FILE",
     .help = "Sign each wheel's statement with this private key, in PEM"},
    upgrade_option,
    {.name = "--hold-back",
     .help = "With --upgrade: a package whose new release fails stays at its pin, and is named"},
    {.name = "--prune", .help = "After a good run, remove from --out the older wheels of its projects"},
    {.name = "--timeout",
     .value_name = "TIME",
     .help = "Stop the run after this long, and report that as a failure"},
    replay_option,
    {.name = "--bisect", .help = "After a new failure, find the commit or package that caused it"},
    bisect_timeout_option,
    {.name = "--shard", .value_name = "I/N", .help = "Build only the Ith of N shares of the targets"}};

const Registration build_command({.name = "build",
                                  .summary = "Build, repair and test wheels, and run a recipe's other steps",
                                  .example = ". --python 3.13",
                                  .operands = recipe_operands,
                                  .options = joined({session_options(), build_options, remote_cache_options(),
                                                     cluster_options()}),
                                  .run = build});

}  // namespace
}  // namespace ww::cli
