// What makes an image for another architecture pass for a native one, though its shell, compilers and tools
// are the host's. Its Pythons, and whatever a build runs of its own products, are emulated.
#pragma once

#include "core/base/process.h"
#include "core/store/store.h"

namespace ww::image {

// Lets the host's programs run in `root`. `host_system` is the host's own `system`, installed.
void add_host_libraries(store::Tree& root, const store::Tree& host_system);
// Has `arch`, and uname() in every program of the host's that uses libc, name the architecture.
void disguise_machine(store::Tree& root, const std::string& architecture, const store::Store& store);
// Those that bash and make would otherwise set to what they were compiled for.
Environment machine_variables(const std::string& architecture);
// Has Perl, Go and the project's cargo build scripts answer for the architecture, and Bazel refuse.
void disguise_tools(store::Tree& tools, const std::string& architecture, const store::Store& store);
// Has the compilers heed LIBRARY_PATH and LD_LIBRARY_PATH, which cross compilers ignore.
void heed_library_paths(store::Tree& toolchain, const std::string& triple, const store::Store& store);
// cargo cannot be fooled: it loads macros into the host's compiler. So it is told to cross-compile.
void add_cross_rust(const std::string& architecture, std::vector<std::string>& tools, Environment& env);

}  // namespace ww::image
