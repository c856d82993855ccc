// Chooses the one set of ready-built libraries of a build, and sees to it that a wheel can bundle them.
//
// A package declares the compiler that built it and not the symbols that it uses, so each candidate is
// downloaded and read.
#pragma once

#include "formats/packaging/platform.h"
#include "model/recipe/recipe.h"
#include "steps/image/assembly_context.h"
#include "steps/image/conda/micromamba.h"

namespace ww::image {

// All the ready-built libraries of one build. They are solved together, so that they share what they need.
struct ReadyBuilt {
  std::vector<recipe::Library> libraries;
  std::optional<packaging::Platform> to_fit;            // a wheel for it must be able to bundle them
  std::map<std::string, std::string> licence_packages;  // for a package whose licence lies in another
  std::vector<lock::PinnedFile> earlier;                // of the lock, to be kept where the set allows
};

// The newest releases that go together. If one does not fit, it throws Fault::step with the recipe's line for
// an older one that does.
std::vector<lock::PinnedFile> solve_to_fit(const Micromamba& micromamba, const Part& part,
                                           const ReadyBuilt& wanted, const AssemblyContext& assembly);

}  // namespace ww::image
