// One lock serves every platform, though a run seldom sees them all.
#pragma once

#include "formats/packaging/platform.h"
#include "model/lock/lock.h"

namespace ww::lock {

// Says that a run with --all-platforms has added to the lock.
inline const std::string all_platforms_entry = "all platforms";

// Ends the name of an entry that holds for one platform. It is empty for glibc on x86-64.
std::string platform_mark(const packaging::Platform& platform);

// The entries of `saved` that a run which used `used` knows nothing about: those for another architecture,
// and the programs for another kind of host.
Lock of_other_platforms(const Lock& saved, const Lock& used);

}  // namespace ww::lock
