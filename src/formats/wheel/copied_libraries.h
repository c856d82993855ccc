// Libraries that came into a wheel before our repair saw it: by the project's own repair command, or because
// its build copied them.
#pragma once

#include "formats/wheel/contents.h"
#include "formats/wheel/finder.h"
#include "formats/wheel/repair.h"

namespace ww::wheel {

// What `binary` is a copy of, if anything. After a project's own repair, a name such as auditwheel gives
// counts even where the original is not to be found.
std::optional<BundledLibrary> original_of(const Binary& binary, const WheelFile& wheel, Finder& finder,
                                          const RepairOptions& options);

}  // namespace ww::wheel
