// Reads which crates a Cargo.lock names.
#pragma once

#include "core/store/store.h"
#include "model/lock/lock.h"

namespace ww::rust {

struct CargoLock {
  std::string text;
  std::vector<lock::PinnedFile> crates;  // those of the default registry
  std::string registry;                  // cargo's name for that, which no mirror changes
};

CargoLock parse_cargo_lock(const std::string& text, const std::string& name_of_file);

bool vendors_its_crates(const store::Tree& source, const store::Store& store);

// All that the source has, but none if it vendors its crates. Throws Fault::step for one that is not valid.
std::vector<CargoLock> read_cargo_locks(const store::Tree& source, const store::Store& store);

}  // namespace ww::rust
