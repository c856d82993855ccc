// Finds the entries of a lock that are for other platforms. One lock serves all, but a run seldom sees them
// all.
#pragma once

#include "model/lock/lock.h"

namespace ww::lock {

// The entries of `saved` that a run which used `used` knows nothing about: those for another architecture,
// and the programs for another kind of host.
Lock of_other_platforms(const Lock& saved, const Lock& used);

}  // namespace ww::lock
