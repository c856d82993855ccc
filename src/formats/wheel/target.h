// Finds the architecture and the C library that a wheel is for, and which of its files are for that system.
#pragma once

#include "formats/wheel/finding.h"
#include "formats/wheel/policy.h"
#include "formats/wheel/wheel_file.h"

namespace ww::wheel {

// The platform tags of the name, without "any". Throws Fault::input for one that is not of Linux.
std::vector<Platform> claimed_platforms(const WheelName& name);

// The name's, or else the first binary's. Empty for a pure wheel.
std::string architecture_of(const WheelName& name, const std::vector<Binary>& binaries);
// The one that all binaries agree on, or else the name's.
Libc libc_of(const WheelName& name, const std::vector<Binary>& binaries);

// Removes the binaries that are for another system, such as firmware or test data, and reports them.
// It is an error if those are all there is. `source_files` are the digests of what its build began with,
// where that is known. Then it is also one if the build made such a file, or if a program or module has no
// counterpart.
Findings set_aside_foreign(std::vector<Binary>& binaries, std::string_view architecture, Libc libc,
                           const std::optional<std::set<Digest>>& source_files = std::nullopt);

}  // namespace ww::wheel
