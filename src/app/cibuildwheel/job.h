// A Job is one run of cibuildwheel, by hand or by a workflow: all that decides its builds beside the
// project's files.
#pragma once

#include "app/cibuildwheel/settings.h"

namespace ww::cibuildwheel {

// A release of cibuildwheel, as 100 times its major version plus its minor.
using Release = unsigned;
inline constexpr Release newest_release = 404;

struct Job {
  std::string file;  // the workflow, if it is of one
  std::string name;  // there
  bool is_maturin_action = false;
  Release release = newest_release;
  bool takes_any_release = false;  // it is of a workflow that pins none
  std::string architecture;        // of the machine, which `auto` stands for
  fs::path folder;                 // {project}, if it is of a workflow
  ConfigFile config_file;
  Environment variables;
  // Identifiers such as "cp312-manylinux_x86_64", in place of those that the settings select.
  std::optional<std::vector<std::string>> builds;
  std::vector<std::string> narrowed_to;  // values as of `build`, each of which must select a build too

  // The rest is of a workflow's job.
  Environment unknown;                // the variables whose values only a run of it knows, as written
  std::string unknown_builds;         // why only a run knows what it builds; empty if that is known
  std::vector<std::string> warnings;  // for a run that builds one of its wheels

  std::string origin() const { return file + " (" + name + ")"; }
};

// A job with its settings, as they have been read.
struct ConfiguredJob : Job {
  ProjectSettings settings;
};

}  // namespace ww::cibuildwheel
