// Installing a set of conda packages, as an operation on trees.
#pragma once

#include "core/store/store.h"
#include "steps/image/assembly_context.h"

namespace ww::image {

// Says whether a path of a package is wanted.
using PackageFilter = std::function<bool(const std::string& package, const std::string& path)>;

// `packages` holds package files by name. The result is for mounting at `prefix`, and has no manuals.
store::Tree install_packages(const AssemblyContext& assembly, const store::Tree& packages,
                             const std::string& prefix, const PackageFilter& wanted);

// Gives each file that matches the bytes that `edit` returns for it, if any. `edit` runs on several threads.
void edit_files(const AssemblyContext& assembly, store::Tree& tree,
                std::initializer_list<const char*> patterns,
                const std::function<std::optional<std::string>(std::string_view)>& edit);
// Keeps the debugging sections of ready-made libraries out of the wheels that link or bundle them.
void drop_debugging(const AssemblyContext& assembly, store::Tree& tree);

// "lib/gcc/x86_64-conda-linux-gnu/14.4.0". Throws Fault::step if the toolchain has no gcc.
fs::path compiler_folder(const store::Tree& tree);

// "lib/python3.12", if the tree has a Python.
std::optional<std::string> standard_library(const store::Tree& installed);

// Where an entry lands when the symlinks among its parents, such as lib64 -> lib, are followed in `tree`.
std::string real_place(const store::Tree& tree, const std::string& path);

// A header, or a file by which a linker or build system would find a library.
bool is_for_linking(const std::string& path);

// Scripts that take the place of programs among an image's tools.

// The folder of the tools to which such a program moves. It finds its libraries from there too.
inline const std::string wrapped_programs = "libexec";

// One of this folder's scripts, as an executable file.
store::TreeEntry embedded_script(const std::string& name, const store::Store& store);

// Puts `script` in place of bin/<program>, if the tools have that.
void wrap_program(store::Tree& tools, const std::string& program, const std::string& script,
                  const store::Store& store);

}  // namespace ww::image
