// The jobs that make a project's release, as its GitHub workflows have them.
#pragma once

#include "app/cibuildwheel/job.h"
#include "app/cibuildwheel/metadata.h"

namespace ww::cibuildwheel {

// The host's CIBW_ variables win over theirs, but for those that choose builds.
std::vector<Job> find_release_jobs(const Files& files, const Metadata& metadata, const Environment& host,
                                   Notes& notes);

// `job` with its settings for a build, and with the project's own and the host's choice of builds.
Job without_its_selection(Job job, const Environment& host);

// Stops at the guard `ignored-setting` if a setting of `job` that could change a wheel is unknown.
void check_unknown_settings(const Job& job, Notes& notes);

// How to do without the workflows, as the end of a hint.
inline constexpr const char* without_workflows =
    "give `--config-file pyproject.toml` to do without the workflows";

}  // namespace ww::cibuildwheel
