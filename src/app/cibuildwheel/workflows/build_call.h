// One step of one job of a workflow that builds wheels on Linux. Any text in it may be unknown: see
// expression.h.
#pragma once

#include <functional>

#include "core/base/process.h"
#include "core/base/text.h"

namespace ww::cibuildwheel {

struct BuildCall {
  enum class Tool : std::uint8_t {
    cibuildwheel,
    maturin_action,
    hidden,  // a script with CIBW_ variables, or another repository's workflow
  };

  Tool tool = Tool::cibuildwheel;
  std::string file;          // ".github/workflows/release.yml"
  std::string job;           // its key in that file
  std::string architecture;  // of the runner
  fs::path folder;           // where it runs, from the top of the repository
  Environment variables;
  std::vector<std::string> arguments;    // of cibuildwheel
  std::vector<std::string> narrowed_to;  // as in Job
  Environment files;                     // as in ShellCall
  std::string version;                   // of cibuildwheel, as specifiers; empty for the newest
  Environment inputs;                    // of maturin-action
  std::vector<std::string> changes;      // earlier commands of the job that may change the checkout
  std::vector<std::string>
      doubts;  // in what else the job may differ from the build, as the ends of sentences
  bool has_default_inputs = false;  // its workflow is started by hand, and could be given others
  bool is_guess = false;            // a hidden one that may build no wheel at all
  bool is_uploaded = false;         // a later step of the job keeps what it makes
};

inline std::string doubt_about(const std::string& condition) {
  return "builds some wheels only if `" + std::string(trim(condition)) + "`, and here they are due";
}

// What the reader of workflows needs of a repository. Paths start at its top.
struct Repository {
  std::function<std::optional<std::string>(const std::string& path)> read;
  std::vector<std::string> workflows;
  // Whether the call builds the project in question, for Linux.
  std::function<bool(const BuildCall&)> is_wanted;
  // What `cibuildwheel --print-build-identifiers` gives for Linux, if that is known.
  std::function<std::optional<std::vector<std::string>>(const BuildCall&)> list_builds;
};

}  // namespace ww::cibuildwheel
