// The record of bundled libraries that goes into a wheel: a CycloneDX document (PEP 770) and their licences.
#pragma once

#include <map>

#include "formats/wheel/repair.h"
#include "formats/wheel/wheel_file.h"

namespace ww::wheel {

// The new members, by name. They hold no time and no path of the machine.
std::map<std::string, std::string> describe_bundle(const WheelFile& wheel,
                                                   const std::vector<BundledLibrary>& bundled);

// "libyaml 0.2.5".
std::string origin_of(const LibraryOrigin& provenance);

// Sets the origin of each binary that an earlier repair bundled.
void read_origins(const WheelFile& wheel, std::vector<Binary>& binaries);

}  // namespace ww::wheel
