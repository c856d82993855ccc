// Chooses the build of a ready-made library that a wheel can bundle.
//
// The solver sees to glibc. The C++ runtime is the system's, and a package declares the compiler that built
// it and not the symbols that it uses, so each candidate is downloaded and read.
#pragma once

#include "engine/operation.h"
#include "image/assembly_context.h"
#include "image/conda/micromamba.h"

namespace ww::image {

// The newest that fits `part.cxx_versions`. Throws Fault::step if none does.
std::vector<lock::PinnedFile> solve_to_fit(const Micromamba& micromamba, const Part& part,
                                           const AssemblyContext& assembly,
                                           const engine::StepContext& context);

}  // namespace ww::image
