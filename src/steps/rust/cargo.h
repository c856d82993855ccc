// Cargo's lock file, and cargo itself on the host.
#pragma once

#include "core/engine/operation.h"
#include "core/store/store.h"
#include "model/lock/lock.h"

namespace ww::rust {

// Reads which crates a Cargo.lock names.

struct CargoLock {
  std::string text;
  std::vector<lock::PinnedFile> crates;  // those of the default registry
  std::string registry;                  // cargo's name for that, which no mirror changes
};

CargoLock parse_cargo_lock(const std::string& text, const std::string& name_of_file);

bool vendors_its_crates(const store::Tree& source, const store::Store& store);

// All that the source has, but none if it vendors its crates. Throws Fault::step for one that is not valid.
std::vector<CargoLock> read_cargo_locks(const store::Tree& source, const store::Store& store);

// cargo outside the sandbox, where the user's own registry, proxy and credential settings apply.

// With the user's settings, and without their downloads.
fs::path make_cargo_home(const fs::path& home);

// Runs the cargo of the input "tools" if there is one, or else the host's. Gives whether it succeeded.
// `project` may hold nothing of a source's that names a program to run.
bool run_cargo(const engine::StepContext& context, const std::string& verb, const fs::path& project,
               const fs::path& home);

}  // namespace ww::rust
