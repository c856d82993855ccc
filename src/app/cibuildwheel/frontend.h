// Reads what a project tells its build frontend, which wheelworks replaces: arguments, variables and uv's
// settings.
#pragma once

#include "app/cibuildwheel/environment.h"
#include "app/cibuildwheel/metadata.h"
#include "app/cibuildwheel/pip_arguments.h"

namespace ww::cibuildwheel {

struct Frontend {
  std::string name = "build";  // or "pip" or "uv"
  bool is_isolated = true;
  std::vector<std::string> config_settings;  // "name=value"
  Installs installs{.is_for_build = true};   // only constraints, and whether pre-releases count
};

// `setting` is the text of `build-frontend`. What could change a wheel and cannot be honoured stops at the
// guard `ignored-setting`.
Frontend read_frontend(const std::string& setting, const StepEnvironment& environment,
                       const Environment& host, const Files& files, const Metadata& metadata, Notes& notes);

}  // namespace ww::cibuildwheel
