// The trees of an assembled image, each made from a tree of package files. docs/images.md has the layout.
#pragma once

#include "formats/elf/linking.h"
#include "formats/packaging/platform.h"
#include "steps/image/assembly_context.h"
#include "steps/image/conda/part.h"

namespace ww::image {

// The system that a toolchain compiles for.
struct TargetSystem {
  Digest root;
  std::string architecture;
  bool is_cross = false;
  elf::Names symbol_versions;  // that its policy allows
};

// Has C++ link against the system's runtime, as cxx_runtime.cpp explains.
// `compiler` is the folder of gcc's own libraries in `toolchain`. Does nothing if either side lacks C++.
void share_cxx_runtime(const AssemblyContext& assembly, const TargetSystem& system, const fs::path& compiler,
                       store::Tree& toolchain);

// glibc with its headers, the libraries that the policy allows, and the shell tools. `host_system` is empty
// unless those are for another architecture than the rest.
store::Tree assemble_root(const AssemblyContext& assembly, const packaging::Platform& platform,
                          const store::Tree& system, const store::Tree& shell, const store::Tree& host_system,
                          const std::vector<std::string>& mount_points);

// For paths::toolchain. It compiles against the root that it is mounted in.
store::Tree assemble_toolchain(const AssemblyContext& assembly, const store::Tree& packages,
                               const TargetSystem& system);

// Runs the Python once, in `root`, to compile its modules.
store::Tree assemble_python(const AssemblyContext& assembly, const Part& part, const store::Tree& packages,
                            const std::string& prefix, const Digest& root);

// For paths::tools. Only the packages that the part names keep their headers.
store::Tree assemble_tools(const AssemblyContext& assembly, const Part& part, const store::Tree& packages);

// For paths::git or paths::ccache: the program alone, and of git enough to read a repository.
store::Tree assemble_program(const AssemblyContext& assembly, const Part& part, const store::Tree& packages);

}  // namespace ww::image
