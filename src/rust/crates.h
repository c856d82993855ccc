// A Rust project's crates. Its Cargo.lock pins them, and cargo downloads them on the host, so that the user's
// own registry, proxy and credential settings apply. No crate's code runs outside the sandbox.
#pragma once

#include "engine/operation.h"
#include "lock/lock.h"
#include "query/services.h"
#include "store/store.h"

namespace ww::rust {

// Where cargo looks for settings, from any folder of the source.
inline const std::string cargo_settings_folder = "/build/.cargo";

// The query that answers with the crates that the input "source" needs from the default registry.
std::shared_ptr<const engine::Operation> list_crates_operation();

// Its output holds the files by name. They come from the cache, the user's mirrors, or else cargo: that of
// the input "tools" if there is one, or the host's. It also takes the input "source".
std::shared_ptr<const engine::Operation> fetch_crates_operation(const query::Services& services,
                                                                std::vector<lock::PinnedFile> crates);

// Turns the input "crates" into a tree for cargo_settings_folder, with which cargo needs no registry.
std::shared_ptr<const engine::Operation> vendor_crates_operation(const query::Services& services);

struct CargoLock {
  std::string text;
  std::vector<lock::PinnedFile> crates;  // those of the default registry
};

// All that the source has, but none if it brings its own copies of its crates. Throws Fault::step for one
// that is not valid.
std::vector<CargoLock> read_cargo_locks(const store::Tree& source, const store::Store& store);

}  // namespace ww::rust
