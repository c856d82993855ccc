#include "exec/script/attempt.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "core/base/open_watch.h"
#include "core/base/stop_scope.h"
#include "core/base/text.h"
#include "core/base/units.h"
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
  output.add(notes_in_output(spec) + '/' + wheel::downloaded_mark, store.put_entry(""));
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
    take_findings(opened.all);
    if (result_.failure && !spec_.rescue.empty() && context_.last_attempt) rescue();
    if (!spec_.always.empty()) {
      context_.note_after_output("running `always`");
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

  void take_findings(const std::set<std::string>& opened_stand_ins) {
    result_.findings = workspace_.findings();
    for (const std::string& name : opened_stand_ins)
      result_.findings.push_back({needs::asks_for::file, name});
    const auto guard = std::ranges::find(result_.findings, needs::guard_finding, &engine::Finding::kind);
    if (!result_.failure || guard == result_.findings.end()) return;
    result_.failure->guard = guard->subject;
    result_.failure->guard_line = guard->text;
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
    context_.note("its output was not kept: " + error.message());
    return std::nullopt;
  }

  // CRLF is only noted until the script fails, since the script may convert the file first.
  std::optional<std::string> warn_of_crlf() const {
    for (const InputMount& mount : spec_.mounts) {
      if (mount.input != source_input) continue;
      if (const auto path = find_crlf_script(spec_.script, context_.input(mount.input), context_.store)) {
        std::string text =
            fmt::format("the script {} has Windows (CRLF) line endings, which a shell cannot run", *path);
        context_.note(text);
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
      result_.failure = engine::Failure::from(wheel::refusal(
          "missing-download",
          "it tried to reach the network and went on without it, so the wheel may lack something", cure));
    }
    // A test may try on purpose, and changes no wheel.
    const auto is_worked_in = [&](const InputMount& mount) {
      return mount.input == source_input && spec_.cwd.starts_with(mount.target);
    };
    if (!result_.failure && std::ranges::any_of(spec_.mounts, is_worked_in)) {
      result_.warnings.push_back(
          {.kind = "no-network",
           .text = "it tried to reach the network and went on without it, so its output may differ "
                   "from an ordinary machine's: " +
                   cure + " (`network: false` accepts this)"});
    }
  }

  void rescue() {
    context_.note_after_output("the script failed; running `rescue`");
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

}  // namespace ww::script
