// The operations that pin, download and assemble conda-forge packages.
#pragma once

#include "core/engine/operation.h"
#include "exec/planner/services.h"
#include "model/lock/lock.h"
#include "steps/image/assembly_context.h"
#include "steps/image/conda/part.h"
#include "steps/image/conda/policy_fit.h"

namespace ww::image {

// A query: which package files make up the part.
engine::OperationPtr solve_packages(const planner::Services& services, const Part& part);

// The same for a build's libraries: see policy_fit.h.
engine::OperationPtr solve_libraries(const planner::Services& services, const Part& part,
                                     const ReadyBuilt& wanted);

// Its output holds the files by name. Each comes from the cache, the user's mirrors, or else micromamba.
engine::OperationPtr download_packages(const planner::Services& services, const Part& part,
                                       const std::vector<lock::PinnedFile>& files);

}  // namespace ww::image
