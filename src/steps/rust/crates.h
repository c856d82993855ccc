// A Rust project's crates. Its Cargo.lock pins them, and cargo downloads them on the host, so that the user's
// own registry, proxy and credential settings apply. No crate's code runs outside the sandbox.
#pragma once

#include "steps/source/source.h"

namespace ww::rust {

// Lets cargo, in `step`, find the project's pinned crates with no network. `step` must have its tools.
// `owner` is the requirement that the source is of, if it is not the recipe's own.
void offer_crates(const builder::Builder& builder, const std::string& owner,
                  const source::PlannedSource& source, script::ScriptStep& step);

}  // namespace ww::rust
