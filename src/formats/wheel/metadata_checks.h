// Faults in the version and the dependencies of a wheel that wheelworks has built.
#pragma once

#include "formats/wheel/finding.h"
#include "formats/wheel/wheel_file.h"

namespace ww::wheel {

// Whether it is what versioneer and its kin give when they find no version, such as "0+unknown".
bool is_unknown_version(std::string_view version);

// The guard `unknown-version`.
Findings check_version(const WheelName& name);

// Warnings of what pip installs and PyPI refuses.
Findings check_upload(const WheelFile& wheel);

}  // namespace ww::wheel
