#include "reporting/report/find_cause.h"

#include <re2/re2.h>

#include <algorithm>
#include <csignal>

#include "core/base/text.h"
#include "reporting/diagnose/printable.h"

namespace ww::report {
namespace {

using diagnose::Cause;

Cause read_log(const std::string& log, const std::string& guard_line, const diagnose::Diagnoser& diagnoser) {
  try {
    File file = File::for_reading(log);
    return diagnoser.read(file, guard_line);
  } catch (const Error&) {
    return {};
  }
}

// Replaces the cause that the log gave. The log's last lines stay as evidence.
void overrule(Cause& cause, std::string kind, std::string_view text) {
  cause.kind = std::move(kind);
  cause.text = diagnose::printable(trim(text));
  cause.line = 0;
  cause.context = {};
  cause.hint.clear();
  const auto is_repeated = [&](const std::string& line) { return contains(cause.text, line); };
  if (std::ranges::all_of(cause.tail.lines, is_repeated)) cause.tail = {};
}

bool is_crash(int signal) {
  return signal == SIGSEGV || signal == SIGABRT || signal == SIGBUS || signal == SIGILL || signal == SIGFPE;
}

// The kind of a fault that wheelworks found itself.
std::string kind_of_own_fault(const engine::Failure& failure, const Cause& from_log,
                              const diagnose::Diagnoser& diagnoser) {
  // A message may quote pip or a container engine. The rules know only such tools' words, and none of ours.
  const std::string quoted = diagnoser.read(failure.message).kind;
  if (failure.topic == Topic::disk || quoted == "disk") return "disk";
  if (failure.topic == Topic::memory || quoted == "oom") return "oom";
  if (failure.fault == Fault::unreachable && failure.topic != Topic::sandbox) return "network";
  if (failure.topic == Topic::policy || failure.topic == Topic::swallowed) return "policy";
  return quoted == "unknown" ? from_log.kind : quoted;
}

}  // namespace

Cause find_cause(const engine::Failure& failure, const std::string& log,
                 const diagnose::Diagnoser& diagnoser) {
  Cause cause = read_log(log, failure.guard_line, diagnoser);
  const int signal = fatal_signal(failure);
  const bool exhausted = cause.kind == "oom" || cause.kind == "disk";
  if (failure.timed_out) {
    overrule(cause, "timeout", failure.message);
  } else if (failure.topic == Topic::swallowed && cause.kind != "unknown") {
    // The script went on after a fault, which only its log shows.
    cause.text = diagnose::printable(failure.message) + ": " + cause.text;
    cause.line = 0;
  } else if (failure.exit_code == 0 && signal == 0) {
    overrule(cause, kind_of_own_fault(failure, cause, diagnoser), failure.message);
  } else if (signal == SIGKILL && !exhausted) {
    overrule(cause, "oom", "killed by SIGKILL, which is how the kernel ends a process when memory runs out");
  } else if (is_crash(signal) && !exhausted && cause.kind != "crash") {
    overrule(cause, "crash", std::string("the script died of a signal: ") + ::strsignal(signal));
  } else if (cause.text.empty() || was_told_to_stop(failure)) {
    overrule(cause, "unknown", failure.message);
  }
  cause.hint = join_names({diagnose::printable(failure.hint), cause.hint}, "; ");
  if (cause.kind != "crash") {
    // Any stacks are those of a process that a test crashed on purpose.
    cause.python_stack.clear();
    cause.native_stack.clear();
  }
  return cause;
}

void mark_as_hung(StepRecord& step, const std::string& message, const std::string& hint) {
  static const diagnose::Diagnoser diagnoser;
  const engine::Failure failure{.message = message, .hint = hint, .timed_out = true};
  step.outcome.status = engine::Status::failed;
  step.outcome.failure = failure;
  step.cause = find_cause(failure, step.outcome.log, diagnoser);
}

std::string loose_signature(const Cause& cause) {
  std::string text = signature(cause);
  RE2::GlobalReplace(&text, R"(\b[0-9a-f]{8,}\b|\b\d[\d.]*)", "#");
  return text;
}

std::string signature(const Cause& cause) {
  static const RE2 varying(
      R"(cp3\d+t?|cpython-3\d+t?|[Pp]ython ?3\.\d+(\.\d+)?t?|0x[0-9a-f]+|/tmp/[\w.-]+|: +\d+ |\d+\.\d+s\b)");
  const auto steady = [](std::string text) {
    RE2::GlobalReplace(&text, varying, "*");
    return text;
  };
  // Every crash has the same first line.
  const std::string frame = cause.python_stack.empty() ? "" : cause.python_stack.front();
  return cause.kind + ": " + steady(cause.text) + steady(frame);
}

}  // namespace ww::report
