// Chooses the one set of ready-built libraries of a build, and sees to it that a wheel can bundle them.
//
// A package declares the compiler that built it and not the symbols that it uses, so each candidate is
// downloaded and read.
#pragma once

#include "steps/image/assembly_context.h"
#include "steps/image/conda/micromamba.h"
#include "steps/image/image_plan.h"

namespace ww::image {

// The newest releases that go together. If one does not fit, it throws Fault::step with the recipe's line for
// an older one that does.
std::vector<lock::PinnedFile> solve_to_fit(const Micromamba& micromamba, const Part& part,
                                           const ReadyBuilt& wanted, const AssemblyContext& assembly);

}  // namespace ww::image
