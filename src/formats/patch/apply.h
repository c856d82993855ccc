// Applies a diff to a tree. It is ours, not the host's `patch` or `git apply`, because their versions would
// decide what a build sees, and because they may guess, reverse, or skip a file and still succeed.
#pragma once

#include "core/store/store.h"

namespace ww::patch {

// A hunk may have moved, but all of its lines must match. Names lose their first folder (-p1), unless only
// the whole names (-p0) fit the tree. Throws Fault::step if anything does not apply, or if nothing changes.
store::Tree apply(const store::Store& store, const store::Tree& tree, std::string_view diff);

}  // namespace ww::patch
