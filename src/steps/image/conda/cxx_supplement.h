// Lets a library that a current compiler built run on the system's C++ runtime, with no second one.
//
// Such libraries need only a few newer functions. A small library, the supplement, has those. It comes last
// among what they load, so the system's runtime wins wherever it has the function. The supplement also starts
// the standard streams, which gcc 13 and later leave to a runtime as new as theirs.
#pragma once

#include "formats/elf/summary.h"
#include "formats/packaging/platform.h"
#include "steps/image/assembly_context.h"

namespace ww::image {

// Empty if the supplement can serve all that `library` needs beyond the platform's runtime. Otherwise the
// first symbol that it cannot: "_ZNSt3pmr20get_default_resourceEv@GLIBCXX_3.4.26".
std::string unserved_symbol(const elf::Summary& library, const packaging::Platform& platform);

// A prefix that holds the supplement for `platform`. `compiler` can run the image's toolchain.
store::Tree link_supplement(const AssemblyContext& assembly, sandbox::Command compiler,
                            const store::Tree& toolchain, const packaging::Platform& platform);

// Has those libraries of `prefix` that need it load the supplement.
void supplement_libraries(const AssemblyContext& assembly, store::Tree& prefix, const store::Tree& supplement,
                          const packaging::Platform& platform);

}  // namespace ww::image
