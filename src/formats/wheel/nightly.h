// Gives a finished wheel a nightly version. That suits every backend, and a new day compiles nothing.
#pragma once

#include <map>

#include "formats/zip/writer.h"

namespace ww::wheel {

// The projects that a run makes nightlies of, by normalised name. Each has the version that it would have had
// otherwise, or an empty one if only its build can tell.
using NightlyProjects = std::map<std::string, std::string>;

// `requirement`, changed to admit the nightly of one of `projects` where it admitted the version before.
std::string follow_nightlies(const std::string& requirement, const std::string& date,
                             const NightlyProjects& projects);

// Copies a wheel into `folder` with the version <its own>.dev<date>, less any local part. Its requirements on
// itself and on `siblings` follow.
void stamp_nightly(const fs::path& path, const std::string& date, NightlyProjects siblings,
                   const fs::path& folder, const zip::WriterOptions& options);

}  // namespace ww::wheel
