// The facts that several reports derive from a run: tallies, problems, notes and the critical path.
#pragma once

#include "reporting/report/run.h"

namespace ww::report {

// The columns of Ansible's recap.
struct Tally {
  unsigned ok = 0;
  unsigned changed = 0;
  unsigned unreachable = 0;
  unsigned failed = 0;
  unsigned skipped = 0;
  unsigned rescued = 0;
  unsigned ignored = 0;

  std::vector<std::pair<std::string_view, unsigned>> columns() const;
};

// Steps that failed, or were flaky, for one reason.
struct Problem {
  Steps steps;  // the first one's cause and log stand for all

  const StepRecord& first() const { return *steps.front(); }
  const diagnose::Cause& cause() const { return first().cause_or_unknown(); }
  // "FAILED", "UNREACHABLE", "IGNORED", "QUARANTINED" or "RETRIED".
  std::string_view label() const;
  // One line for each distinct trend, each followed by its changes, indented.
  std::vector<std::string> trend_lines() const;
};

// "demo" or "demo/cp312".
std::string host_of(const engine::StepInfo& step);
std::map<std::string, Tally> tally_by_host(const Run& run);

// The chain of steps that ran which took longest, first step first.
Steps critical_path(const Run& run);
Steps longest_first(Steps steps);
Steps in_order_of_starting(Steps steps);
// "a, b, c and 4 more".
std::string list_names(const Steps& steps, std::size_t most);

// Those that failed the run come first.
std::vector<Problem> problems(const Run& run);
bool has_warnings(const Run& run);
std::string note_line(const engine::Notice& note);
// Each once, with the steps that have it for their own target.
std::vector<std::string> warning_lines(const Run& run, const std::vector<engine::Notice>& notes);
// The run's own notes with the warnings first, and the steps that were fixed or flaky without a failure in
// this run.
std::vector<std::string> note_lines(const Run& run);

// One line for each step that ran in a cluster, the longest first.
std::vector<std::string> cluster_lines(const Run& run);
// "n2 (job 17), queued 3.1s". Empty for a step that ran here.
std::string placement_text(const StepRecord& step);

// The commit of the first recipe that has one; otherwise empty.
std::string source_commit(const Run& run);
// "Run 12 of demo failed: 3 steps failed and 2 were blocked".
std::string headline(const Run& run);
// " --cache-dir /srv/cache": those of these options that the run was given, for another command line.
std::string options_again(const Run& run, const std::vector<std::string>& names);
// For a step that has a shell.
std::string shell_command(const Run& run, const StepRecord& step);

}  // namespace ww::report
