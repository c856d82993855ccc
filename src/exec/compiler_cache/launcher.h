// Sets up the launcher, by which builds share their compilations and the machine's cores. Inside the sandbox,
// helpers/launch.c does it.
//
// A compilation waits for one of the run's slots, so each build may start as many as there are cores, and
// a slot that one build frees goes to another. ccache keeps what was compiled, for each project apart.
#pragma once

#include "core/engine/operation.h"
#include "exec/sandbox/executor.h"

namespace ww::compiler_cache {

inline const std::string launcher_folder = "/build/.compilers";

// The program that stands before one step's compilers, under their names.
struct Launcher {
  std::string root_input;
  std::string search_path;         // the step's PATH, on which more compilers may lie
  std::vector<std::string> names;  // the compilers that it replaces whether or not they are found
  std::string cache;               // empty if nothing is to be kept
  std::string cache_owner;

  // Writes what the sandbox finds at `launcher_folder` into `folder`.
  void write(const engine::StepContext& context, const fs::path& folder) const;
  std::vector<sandbox::Mount> mounts(const engine::StepContext& context) const;
};

}  // namespace ww::compiler_cache
