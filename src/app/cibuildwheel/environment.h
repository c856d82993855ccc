// cibuildwheel's `environment`, a row of shell assignments, as a recipe's `env`.
#pragma once

#include "app/cibuildwheel/notes.h"
#include "core/base/process.h"
#include "model/recipe/expansion_limits.h"

namespace ww::cibuildwheel {

struct StepEnvironment {
  Environment env;
  std::vector<std::string> secrets;
  // What only a shell can work out, as lines for the top of the script.
  std::vector<std::string> exports;
  // The last value of each name in `env` or `exports`, where that is known without a shell.
  std::map<std::string, std::optional<std::string>> values;

  // Throws Fault::input for a word that is no assignment, or whose value passes a limit.
  void assign(std::string_view assignments, recipe::ExpansionBudget& budget);
  // For `environment-pass`. What looks like a credential becomes a secret, and so is never written down.
  void pass_from_host(const std::vector<std::string>& names, const Environment& host, Notes& notes);
};

}  // namespace ww::cibuildwheel
