#include "exec/script/operation.h"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "core/base/text.h"
#include "exec/downloads/fetch_ahead.h"
#include "exec/downloads/pinned_network.h"
#include "exec/needs/stand_ins.h"
#include "exec/script/attempt.h"
#include "exec/script/workspace.h"
#include "model/lock/downloads.h"

namespace ww::script {
namespace {

using recipe::Network;

// Only the project's commands count, which stand after wheelworks' own.
bool names_an_installer(std::string_view script) {
  script.remove_prefix(std::min(script.find("sh -c "), script.size()));
  return contains_any(script, {"pip", "uv", "tox", "nox", "yum", "dnf"});
}

}  // namespace

engine::Settings ScriptOperation::settings() const {
  return services_.with_sandbox(settings_of(spec_));
}

engine::Effects ScriptOperation::effects() const {
  // `lock` and `fetch` run each proxied step, to see what it asks for. A test would cost them much and seldom
  // asks, so it is left to the first build unless it shows a sign.
  const bool is_unlikely = spec_.network == Network::packages && need_context_.is_test &&
                           spec_.pins.offered.entries.empty() && !names_an_installer(spec_.script);
  return {.network = is_unlikely ? engine::Network::none : effect_of(spec_.network),
          .runs_script = true,
          .lasting_caches = !spec_.caches.empty(),
          .engine_options = !services_.engine_options.empty(),
          .secrets = spec_.secrets};
}

engine::Result ScriptOperation::run(const engine::StepContext& context) const {
  if (need_context_.catalog == nullptr) return run_judged(spec_, context);
  needs::NeedFinder finder(need_context_);
  engine::Result result = run_finding_needs(spec_, context, finder);
  if (!finder.failed_as_another_system(result)) return result;

  context.note_after_output(
      "it called a command of another distribution; trying again with stand-ins for those");
  ScriptSpec lenient = spec_;
  lenient.env[needs::any_system_variable] = "1";
  needs::NeedFinder second_finder(need_context_);
  return run_finding_needs(lenient, context, second_finder);
}

engine::Result ScriptOperation::run_judged(const ScriptSpec& spec, const engine::StepContext& context) const {
  if (spec.network == Network::host && services_.offline) {
    throw Error(Fault::unreachable, "this step has `network: true`, and the run is --offline",
                "run it once without --offline, so that its result is cached");
  }
  engine::Result result = context.elsewhere
                              ? dispatch(spec, context)
                              : run_in_sandbox(spec, context, services_.executor(), services_.world);
  if (!result.failure) result.failure = judge(result, context);
  return result;
}

engine::Result ScriptOperation::run_finding_needs(const ScriptSpec& spec, const engine::StepContext& context,
                                                  needs::NeedFinder& finder) const {
  std::mutex mutex;
  engine::StepContext watched = context;
  watched.log = [&](std::string_view piece) {
    context.log(piece);
    const std::scoped_lock guard(mutex);
    finder.take_log(piece);
  };
  engine::Result result = run_judged(spec, watched);
  finder.conclude(result, context);
  if (result.failure) {
    for (engine::Need& need : result.failure->needs) need.owner = need_context_.variant->package;
  }
  return result;
}

// A node only replays: it has none of the user's mirrors, proxies and logins.
engine::Result ScriptOperation::dispatch(const ScriptSpec& spec, const engine::StepContext& context) const {
  if (!is_proxied(spec.network)) return services_.dispatch(spec, context);
  const engine::Result fetched =
      downloads::fetch_ahead(*services_.world, spec.pins.offered, context, downloads::OnMiss::go_on);
  engine::StepContext on_node = context;
  on_node.inputs.erase(downloads::pip_input);
  on_node.inputs[downloads_input] = fetched.output;
  engine::Result result = services_.dispatch(spec, on_node);
  result.rescued = result.rescued || fetched.rescued;
  const Fault fault = result.failure.value_or(engine::Failure{}).fault;
  if (fault != Fault::input && fault != Fault::unreachable) return result;
  context.tell("it needs a download that its node was not given, so it runs here");
  return run_in_sandbox(spec, context, services_.executor(), services_.world);
}

// `wheelworks shell`: a step's sandbox, with a shell in place of its script.
int ScriptOperation::open_shell(const engine::StepContext& context,
                                const std::optional<std::string>& command_text) const {
  std::optional<Workspace> workspace = Workspace::reopen(spec_, context);
  if (!command_text)
    context.log(fmt::format("{}: {}. Its script is {}/script.\n", context.info.name,
                            workspace ? "its work is as the failure left it" : "its inputs are fresh",
                            paths::helpers));
  if (!workspace) workspace.emplace(spec_, context);
  sandbox::Command command = workspace->command();
  command.argv = {"bash", "--norc"};
  if (command_text) command.argv.insert(command.argv.end(), {"-c", *command_text});
  command.env["TERM"] = host_variable("TERM").value_or("dumb");
  const sandbox::RunControl control{.cancel = &context.cancel, .interactive = true};
  const auto open = [&](sandbox::Executor& executor) {
    return (spec_.as_root ? executor.change_root(command, control).process : executor.run(command, control))
        .exit_code;
  };
  if (!is_proxied(spec_.network)) return open(services_.executor());
  // With pins of its own, so that nothing tried by hand enters the lock.
  const downloads::StepPins pins{
      .offered = spec_.pins.offered,
      .of_recipe = std::make_shared<lock::DownloadPins>(spec_.pins.of_recipe->used()),
      .only_packages = spec_.network == recipe::Network::packages};
  downloads::Recording recording(*services_.world, pins, context, command.secrets);
  downloads::PinnedNetwork network(services_.executor(), recording, {});
  return open(network);
}

}  // namespace ww::script
