#include "exec/script/operation.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>
#include <mutex>

#include "core/base/open_watch.h"
#include "core/base/stop_scope.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "exec/downloads/fetch_ahead.h"
#include "exec/downloads/pinned_network.h"
#include "exec/needs/stand_ins.h"
#include "exec/script/line_endings.h"
#include "exec/script/workspace.h"
#include "formats/wheel/finding.h"
#include "formats/wheel/package_notes.h"
#include "model/lock/downloads.h"

namespace ww::script {
namespace {

using Ending = ProcessResult::Ending;
using recipe::Network;

engine::Failure describe_failure(const ScriptSpec& spec, const std::string& script,
                                 const ProcessResult& process) {
  const std::string subject = script == "script" ? "the script" : fmt::format("the `{}` script", script);
  engine::Failure failure{.exit_code = process.exit_code, .timed_out = process.ending != Ending::by_itself};
  if (process.ending == Ending::timed_out) {
    failure.message =
        fmt::format("{} timed out after {}", subject, format_duration(spec.timeout.value_or(Seconds{})));
    failure.hint = "raise `timeout` if it needs longer";
  } else if (process.ending == Ending::stalled) {
    failure.message = fmt::format("{} timed out: no output for {}", subject,
                                  format_duration(spec.idle_timeout.value_or(Seconds{})));
    failure.hint = "raise `idle_timeout` if it is silent for longer";
  } else if (process.signal != 0) {
    failure.signal = process.signal;
    failure.message =
        fmt::format("{} was ended by signal {} ({})", subject, process.signal, ::strsignal(process.signal));
  } else {
    failure.message = fmt::format("{} exited with status {}", subject, process.exit_code);
  }
  return failure;
}

// In the project's commands, which follow our own.
bool names_an_installer(std::string_view script) {
  script.remove_prefix(std::min(script.find("sh -c "), script.size()));
  return std::ranges::any_of(std::array{"pip", "uv", "tox", "nox", "yum", "dnf"},
                             [&](const char* name) { return contains(script, name); });
}

template <class Member>
void add_setting(engine::Settings& settings, const std::string& label, const Member& member) {
  if constexpr (std::is_same_v<Member, bool>) {
    settings[label] = member ? "on" : "off";
  } else if constexpr (std::is_same_v<Member, Network>) {
    settings[label] = describe(member);
  } else if constexpr (std::is_same_v<Member, downloads::StepPins>) {
    settings.merge(downloads::as_settings(member.offered));
  } else if constexpr (std::is_same_v<Member, std::optional<Seconds>>) {
    if (member) settings[label] = format_duration(*member);
  } else if constexpr (std::is_same_v<Member, std::string>) {
    if (!member.empty()) settings[label] = member;
  } else if constexpr (std::is_same_v<Member, std::vector<std::string>>) {
    add_setting(settings, label, join(member, ", "));
  } else if constexpr (std::is_same_v<Member, std::vector<InputMount>>) {
    for (const auto& [input, target, writable] : member)
      settings[label + ' ' + target] = input + (writable ? " (a copy)" : "");
  } else {
    for (const auto& [name, value] : member) settings[label + ' ' + name] = value;
  }
}

// A library that such a step made may be somebody else's, whose licence the wheel must then carry.
engine::Result with_downloads_noted(engine::Result result, const ScriptSpec& spec,
                                    const store::Store& store) {
  if (result.failure || (!spec.as_root && !spec.keeps_libraries)) return result;
  const auto is_source = [&](const auto& pin) {
    return pin.first.kind == lock::Kind::download && !pin.second.files.empty() &&
           result.found.contains(pin.first.name());
  };
  const bool got_a_file =
      is_proxied(spec.network) && std::ranges::any_of(spec.pins.of_recipe->all().entries, is_source);
  if (spec.network != Network::host && !got_a_file) return result;
  store::Tree output = store.read_tree(result.output);
  output.add(notes_in_output(spec) + '/' + wheel::downloaded_mark,
             store::TreeEntry::file(store.put_bytes("")));
  result.output = store.put_tree(output);
  return result;
}

// The scripts of one attempt, which share a workspace.
class Attempt {
 public:
  Attempt(const ScriptSpec& spec, const engine::StepContext& context, sandbox::Executor& executor)
      : spec_(spec),
        context_(context),
        executor_(executor),
        workspace_(spec, context),
        command_(workspace_.command()) {}

  engine::Result run() try { return run_scripts(); } catch (const Error& error) {
    if (error.fault() != Fault::cancelled || !context_.info.is_test) throw;
    // The run's deadline may have cut a test that has already written a JUnit file, so storing gets a moment
    // of its own.
    const StopScope apart_from_the_run(nullptr);
    const StopScope moment(Cancellation::never(), Seconds(1));
    if (const std::optional<Digest> output = output_of_failure()) throw engine::CutShort(*output);
    throw;
  }

 private:
  engine::Result run_scripts() {
    const std::optional<std::string> crlf_warning = warn_of_crlf();
    std::optional<OpenWatch> stand_ins;
    if (const fs::path folder = workspace_.helper_on_host(needs::stand_in_files); fs::exists(folder))
      stand_ins.emplace(folder);
    result_.failure = run_script("script");
    if (result_.failure && crlf_warning) {
      result_.failure = {.message = *crlf_warning,
                         .hint = "save it with LF line endings; wheelworks never alters sources"};
    }
    const OpenWatch::Opened opened = stand_ins ? stand_ins->take_opened() : OpenWatch::Opened{};
    if (!opened.written.empty()) refuse_overwriting("a stand-in for " + *opened.written.begin());
    if (const std::string asked = needs::describe_marks(workspace_.marks(), opened.all); !asked.empty())
      context_.log(asked);
    if (result_.failure && !spec_.rescue.empty() && context_.last_attempt) rescue();
    if (!spec_.always.empty()) {
      context_.log("\n[wheelworks: running `always`]\n");
      std::optional<engine::Failure> failure = run_script("always");
      if (!result_.failure) result_.failure = std::move(failure);
    }
    const bool is_unstated = spec_.network == Network::unstated || spec_.network == Network::packages;
    if (is_unstated && workspace_.looked_up_a_host()) tell_of_missing_network();
    limit_the_rest();
    if (result_.failure) {
      if (context_.info.is_test) result_.failure->output = output_of_failure();
      workspace_.keep();
    } else if (take_output()) {
      Workspace::forget_kept(context_);
    }
    return result_;
  }

  // Storing the output and cleaning up count towards the timeout of the last script. They get a little more,
  // so that a script that was just in time does not fail.
  void limit_the_rest() {
    constexpr Seconds allowance(2);
    if (!spec_.timeout) return;
    const Seconds used = std::chrono::steady_clock::now() - script_started_;
    time_limit_.emplace(context_.cancel, std::max(*spec_.timeout - used, Seconds(0)) + allowance);
  }

  bool take_output() try {
    result_.output = context_.store.put_tree(spec_.as_root ? workspace_.take_traces(command_.root_digest)
                                                           : workspace_.take_output());
    return true;
  } catch (const Error& error) {
    if (error.fault() != Fault::cancelled || context_.cancel.requested()) throw;
    result_.failure = {
        .message = fmt::format("the step timed out after {}, while its output was being stored",
                               format_duration(spec_.timeout.value_or(Seconds{}))),
        .hint = "raise `timeout`, or leave less in $OUT",
        .timed_out = true};
    return false;
  }

  // The failure itself is the one to report, so an output that cannot be stored is only logged.
  std::optional<Digest> output_of_failure() const try {
    return context_.store.put_tree(workspace_.take_output());
  } catch (const Error& error) {
    context_.log("[wheelworks: its output was not kept: " + error.message() + "]\n");
    return std::nullopt;
  }

  // Only a warning until the script fails, since it may convert the file first.
  std::optional<std::string> warn_of_crlf() const {
    for (const InputMount& mount : spec_.mounts) {
      if (mount.input != source_input) continue;
      if (const auto path = find_crlf_script(spec_.script, context_.input(mount.input), context_.store)) {
        std::string text =
            fmt::format("the script {} has Windows (CRLF) line endings, which a shell cannot run", *path);
        context_.log("[wheelworks: " + text + "]\n");
        return text;
      }
    }
    return std::nullopt;
  }

  void tell_of_missing_network() {
    const std::string cure = "give it `network: pinned`, or run with --learn";
    if (result_.failure && result_.failure->hint.empty())
      result_.failure->hint = "it tried to reach the network, which a step does not have: " + cure;
    if (!result_.failure && spec_.needs_downloads) {
      result_.failure = {
          .message = "it tried to reach the network and went on without it, so the wheel may lack something",
          .hint = wheel::accept_hint("missing-download", cure)};
    }
    // A test may try on purpose, and changes no wheel.
    const auto is_worked_in = [&](const InputMount& mount) {
      return mount.input == source_input && spec_.cwd.starts_with(mount.target);
    };
    if (!result_.failure && std::ranges::any_of(spec_.mounts, is_worked_in)) {
      result_.warnings.push_back(
          "it tried to reach the network and went on without it, so its output may differ "
          "from an ordinary machine's: " +
          cure + " (`network: false` accepts this)");
    }
  }

  void rescue() {
    context_.log("\n[wheelworks: the script failed; running `rescue`]\n");
    if (run_script("rescue")) return;
    result_.failure.reset();
    result_.rescued = true;
    // The next run should try the script itself again.
    result_.reusable = false;
  }

  std::optional<engine::Failure> run_script(const std::string& script) {
    bool saw_no_space = false;
    script_started_ = std::chrono::steady_clock::now();
    command_.argv = workspace_.argv_for(script);
    const auto output = [&](std::string_view piece) {
      saw_no_space = saw_no_space || contains(piece, "No space left on device");
      context_.log(piece);
    };
    const ProcessResult process = launch({.output = output,
                                          .cancel = &context_.cancel,
                                          .timeout = spec_.timeout,
                                          .idle_timeout = spec_.idle_timeout});
    result_.cpu_seconds += process.cpu_time.count();
    result_.peak_memory = std::max(result_.peak_memory, process.peak_memory);
    if (process.succeeded()) return std::nullopt;
    context_.cancel.check();
    throw_if_disk_is_full(saw_no_space);
    return describe_failure(spec_, script, process);
  }

  ProcessResult launch(const sandbox::RunControl& control) {
    if (!spec_.as_root) return executor_.run(command_, control);
    const sandbox::ChangedRoot changed = executor_.change_root(command_, control);
    if (changed.process.succeeded()) command_.root_digest = context_.store.put_tree(changed.root);
    return changed.process;
  }

  // A compiler removes its half-written file before it exits, so the disk need not be quite full by now.
  void throw_if_disk_is_full(bool script_said_so) const {
    const std::uintmax_t nearly_nothing = (script_said_so ? 512U : 1U) << 20U;
    if (fs::space(workspace_.folder()).available >= nearly_nothing) return;
    errno = ENOSPC;
    throw_errno("write in the cache", context_.store.root().native());
  }

  const ScriptSpec& spec_;
  const engine::StepContext& context_;
  sandbox::Executor& executor_;
  std::chrono::steady_clock::time_point script_started_;
  std::optional<StopScope> time_limit_;  // outlives the workspace
  Workspace workspace_;
  sandbox::Command command_;
  engine::Result result_;
};

}  // namespace

engine::Result run_in_sandbox(const ScriptSpec& spec, const engine::StepContext& context,
                              sandbox::Executor& executor, const downloads::World* world) {
  const auto attempt = [&](sandbox::Executor& each) { return Attempt(spec, context, each).run(); };
  if (!is_proxied(spec.network)) return with_downloads_noted(attempt(executor), spec, context.store);
  downloads::StepPins pins = spec.pins;
  pins.only_packages = spec.network == Network::packages;
  pins.needs_all = spec.needs_downloads;
  // A tool does not ask for what it finds in a lasting cache, but on another machine it will.
  pins.has_own_copies =
      std::ranges::any_of(spec.caches, [](const std::string& cache) { return cache != "ccache"; });
  engine::Result result =
      downloads::run_with_pins(*world, pins, context, read_secrets(spec.secrets), executor, attempt);
  if (pins.has_own_copies) result.unused.clear();
  return with_downloads_noted(std::move(result), spec, context.store);
}

std::string describe(Network network) {
  return std::array{"off", "not asked for", "packages", "pinned", "on"}.at(static_cast<std::size_t>(network));
}

engine::Network effect_of(Network network) {
  if (network == Network::host) return engine::Network::host;
  return is_proxied(network) ? engine::Network::proxied : engine::Network::none;
}

bool is_proxied(Network network) {
  return network == Network::packages || network == Network::pinned;
}

engine::Settings ScriptOperation::settings() const {
  engine::Settings settings{{"operation", "script"}};
  for_each_member(spec_, [&](const std::string& label, const auto& member, bool is_in_key) {
    if (is_in_key) add_setting(settings, label, member);
  });
  return services_.with_sandbox(std::move(settings));
}

engine::Effects ScriptOperation::effects() const {
  // `lock` and `fetch` run each proxied step, to see what it asks for. A test would cost them much and seldom
  // asks, so it is left to the first build unless it shows a sign.
  const bool is_unlikely = spec_.network == Network::packages && outfit_.is_test &&
                           spec_.pins.offered.entries.empty() && !names_an_installer(spec_.script);
  return {.network = is_unlikely ? engine::Network::none : effect_of(spec_.network),
          .runs_script = true,
          .lasting_caches = !spec_.caches.empty(),
          .engine_options = !services_.engine_options.empty(),
          .secrets = spec_.secrets};
}

engine::Result ScriptOperation::run(const engine::StepContext& context) const {
  if (outfit_.catalog == nullptr) return run_judged(spec_, context);
  needs::LackWatch watch(outfit_);
  engine::Result result = run_watched(spec_, context, watch);
  if (!watch.failed_as_another_system(result)) return result;

  context.log(
      "\n[wheelworks: it called a command of another distribution; trying again with stand-ins for those]\n");
  ScriptSpec lenient = spec_;
  lenient.env[needs::any_system_variable] = "1";
  needs::LackWatch second_watch(outfit_);
  return run_watched(lenient, context, second_watch);
}

engine::Result ScriptOperation::run_judged(const ScriptSpec& spec, const engine::StepContext& context) const {
  engine::Result result = ScriptOperation(services_, spec).run_anywhere(context);
  if (!result.failure) result.failure = judge(result, context);
  return result;
}

engine::Result ScriptOperation::run_watched(const ScriptSpec& spec, const engine::StepContext& context,
                                            needs::LackWatch& watch) const {
  std::mutex mutex;
  engine::StepContext watched = context;
  watched.log = [&](std::string_view piece) {
    context.log(piece);
    const std::scoped_lock guard(mutex);
    watch.take_log(piece);
  };
  engine::Result result = run_judged(spec, watched);
  watch.conclude(result, context);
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
  context.emit(engine::Notice{.step = context.info.name,
                              .text = "it needs a download that its node was not given, so it runs here"});
  return run_in_sandbox(spec_, context, services_.executor(), services_.world);
}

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
      .only_packages = spec_.network == Network::packages};
  downloads::Recording recording(*services_.world, pins, context, command.secrets);
  downloads::PinnedNetwork network(services_.executor(), recording, {});
  return open(network);
}

}  // namespace ww::script
