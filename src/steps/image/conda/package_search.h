// Finds the conda-forge package that has a file which a build missed.
//
// The channel's index lists no files. So packages are proposed by their names, and each is downloaded and
// looked into.
#pragma once

#include "exec/needs/misses.h"
#include "steps/image/assembly_context.h"
#include "steps/image/conda/micromamba.h"

namespace ww::image {

// `part` gives the platform.
std::optional<std::string> find_package_with(const needs::Miss& miss, const Micromamba& micromamba,
                                             const Part& part, const AssemblyContext& assembly);

}  // namespace ww::image
