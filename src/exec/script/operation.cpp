#include "exec/script/operation.h"

#include <algorithm>
#include <array>
#include <mutex>

#include "core/base/text.h"
#include "exec/downloads/fetch_ahead.h"
#include "exec/downloads/pinned_network.h"
#include "exec/needs/stand_ins.h"
#include "exec/script/attempt.h"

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

  context.log("\n");
  context.note("it called a command of another distribution; trying again with stand-ins for those");
  ScriptSpec lenient = spec_;
  lenient.env[needs::any_system_variable] = "1";
  needs::NeedFinder second_finder(need_context_);
  return run_finding_needs(lenient, context, second_finder);
}

engine::Result ScriptOperation::run_judged(const ScriptSpec& spec, const engine::StepContext& context) const {
  engine::Result result = ScriptOperation(services_, spec).run_anywhere(context);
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
  return result;
}

engine::Result ScriptOperation::run_anywhere(const engine::StepContext& context) const {
  if (spec_.network == Network::host && services_.offline) {
    throw Error(Fault::unreachable, "this step has `network: true`, and the run is --offline",
                "run it once without --offline, so that its result is cached");
  }
  return context.elsewhere ? dispatch(context)
                           : run_in_sandbox(spec_, context, services_.executor(), services_.world);
}

// A node only replays: it has none of the user's mirrors, proxies and logins.
engine::Result ScriptOperation::dispatch(const engine::StepContext& context) const {
  if (!is_proxied(spec_.network)) return services_.dispatch(spec_, context);
  const engine::Result fetched =
      downloads::fetch_ahead(*services_.world, spec_.pins.offered, context, downloads::OnMiss::go_on);
  engine::Inputs inputs = context.inputs;
  inputs.erase(downloads::pip_input);
  inputs[downloads_input] = fetched.output;
  engine::Result result = services_.dispatch(spec_, {.info = context.info,
                                                     .store = context.store,
                                                     .inputs = inputs,
                                                     .cancel = context.cancel,
                                                     .jobs = context.jobs,
                                                     .log = context.log,
                                                     .emit = context.emit,
                                                     .key = context.key,
                                                     .last_attempt = context.last_attempt,
                                                     .memory = context.memory});
  result.rescued = result.rescued || fetched.rescued;
  const Fault fault = result.failure.value_or(engine::Failure{}).fault;
  if (fault != Fault::input && fault != Fault::unreachable) return result;
  context.tell("it needs a download that its node was not given, so it runs here");
  return run_in_sandbox(spec_, context, services_.executor(), services_.world);
}

}  // namespace ww::script
