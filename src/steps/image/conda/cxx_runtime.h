// Makes C++ link as it does in the official images: against the system's libstdc++.so.6 for all that the
// policy allows, and against an archive of the compiler's own runtime only for what is newer.
//
// A whole private runtime in each library would need no more of the system, but correct programs crash on it:
// a stream that is made in one library and given a locale in another frees a pointer that was never
// allocated.
#pragma once

#include "formats/elf/linking.h"
#include "steps/image/assembly_context.h"

namespace ww::image {

// The system that a toolchain compiles for.
struct TargetSystem {
  Digest root;
  std::string architecture;
  bool is_cross = false;
  elf::Names symbol_versions;  // that its policy allows
};

// `compiler` is the folder of gcc's own libraries in `toolchain`. Does nothing if either side lacks C++.
void share_cxx_runtime(const AssemblyContext& assembly, const TargetSystem& system, const fs::path& compiler,
                       store::Tree& toolchain);

}  // namespace ww::image
