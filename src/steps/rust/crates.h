// A Rust project's crates. Its Cargo.lock pins them, and cargo downloads them on the host, so that the user's
// own registry, proxy and credential settings apply. No crate's code runs outside the sandbox.
#pragma once

#include "core/engine/operation.h"
#include "exec/planner/services.h"
#include "model/lock/lock.h"

namespace ww::rust {

// Where cargo looks for settings, from any folder of the source.
inline const std::string cargo_settings_folder = "/build/.cargo";

// The query that answers with the crates that the input "source" needs from the default registry. Where no
// Cargo.lock says which, it has this fact, from unlocked_requirements().
inline const std::string unlocked_fact = "unlocked";
engine::OperationPtr list_crates_operation();

// Its output holds the files by name. They come from the cache, the user's mirrors, or else cargo: that of
// the input "tools" if there is one, or the host's. It also takes the input "source".
engine::OperationPtr fetch_crates_operation(const planner::Services& services,
                                            const std::vector<lock::PinnedFile>& crates);

// Turns the input "crates" into a tree for cargo_settings_folder, with which cargo needs no registry.
engine::OperationPtr vendor_crates_operation(const planner::Services& services);

}  // namespace ww::rust
