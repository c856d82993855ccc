// Follows the script of a `run` step far enough to see how it calls cibuildwheel, and what it leaves for
// later steps. Nothing is run. What depends on a command's output, or on a loop, is unknown: see
// expression.h.
#pragma once

#include "app/cibuildwheel/workflows/build_call.h"
#include "model/recipe/expansion_limits.h"

namespace ww::cibuildwheel {

struct ShellCall {
  std::vector<std::string> arguments;
  Environment variables;
  fs::path folder;
  Environment files;  // that the script has written, by their paths from the top of the repository
  std::vector<std::vector<std::string>> filters;  // the commands that its output is piped through
};

struct ScriptEffects {
  std::vector<ShellCall> calls;  // of cibuildwheel
  Environment variables;         // that it adds to $GITHUB_ENV
  Environment outputs;           // and to $GITHUB_OUTPUT
  // The version of cibuildwheel that it installs, as specifiers such as "==3.2.1", or files that may say.
  std::string version;
  std::vector<fs::path> requirement_files;
  Environment files;       // as in ShellCall, once it has ended
  bool may_build = false;  // through a file that names cibuildwheel and is not followed, such as a Makefile
  std::vector<std::string> changes;  // the commands that may change the checkout before a build
};

// `folder` is where it starts, from the top of the repository. The repository's shell scripts are followed
// too.
ScriptEffects follow_script(const std::string& script, const Environment& variables, const Environment& files,
                            const fs::path& folder, const Repository& repository,
                            recipe::ExpansionBudget& budget);

// For a script in another language, or one that may not run: every setting that it names is unknown.
Environment variables_named_in(const std::string& script);

}  // namespace ww::cibuildwheel
