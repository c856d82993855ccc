// Which release of Rust a build gets. The image's cargo then checks that it is the one that rustup would have
// chosen: see image/conda/check_toolchain.sh.
#pragma once

#include "core/store/store.h"
#include "model/recipe/recipe.h"

namespace ww::rust {

// Whether a wheel's build compiles Rust.
bool builds_rust(const recipe::Variant& variant, const std::vector<std::string>& build_requirements);

// What the nearest rust-toolchain or rust-toolchain.toml at or above `subdir` names, such as "1.88.0" or
// "stable". Empty if there is none.
std::string toolchain_channel(const store::Tree& source, const std::string& subdir,
                              const store::Store& store);

// The conda-forge package for that channel, or for RUSTUP_TOOLCHAIN if the build sets it.
std::string toolchain_package(const std::string& channel, const recipe::Build& build,
                              const recipe::Variables& variables, const recipe::Repair& repair);

}  // namespace ww::rust
