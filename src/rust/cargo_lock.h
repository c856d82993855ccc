// What the Cargo.lock files of a source pin.
#pragma once

#include "lock/lock.h"
#include "store/store.h"

namespace ww::rust {

struct CargoLock {
  std::string text;
  std::vector<lock::PinnedFile> crates;  // those of the default registry
};

// All that the source has, but none if it brings its own copies of its crates. Throws Fault::step for one
// that is not valid.
std::vector<CargoLock> read_cargo_locks(const store::Tree& source, const store::Store& store);

}  // namespace ww::rust
