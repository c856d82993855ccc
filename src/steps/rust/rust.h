// Decides whether a wheel's build compiles Rust, and gives it the pinned crates.
#pragma once

#include "steps/source/source.h"

namespace ww::rust {

bool builds_rust(const recipe::Variant& variant, const std::vector<std::string>& build_requirements);

// Lets cargo, in `step`, find the project's pinned crates with no network. `step` must have its tools.
// `owner` is the requirement that the source is of, if it is not the recipe's own.
void offer_crates(const builder::Builder& builder, const std::string& owner,
                  const source::PlannedSource& source, script::ScriptStep& step);

}  // namespace ww::rust
