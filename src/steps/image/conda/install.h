// Installing a set of conda packages, as an operation on trees.
#pragma once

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

}  // namespace ww::image
