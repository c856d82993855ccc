// Crates for a source that has no Cargo.lock. cargo chooses them once, and the recipe's lock keeps the
// choice.
#pragma once

#include "core/engine/operation.h"
#include "exec/planner/services.h"

namespace ww::rust {

// A digest of all in its Cargo.toml files that bears on the choice. Nothing if there is none to make, or if
// they would send cargo anywhere but to the default registry and the source's own folders.
std::optional<Digest> unlocked_requirements(const store::Tree& source, const store::Store& store);

// The query that answers with the crates. It takes the inputs "source" and, optionally, "tools".
engine::OperationPtr resolve_crates_operation(const planner::Services& services);

}  // namespace ww::rust
