// The record of the code of others that goes into a wheel: a CycloneDX document (PEP 770) and their licences.
#pragma once

#include <map>

#include "formats/wheel/repair.h"
#include "formats/wheel/wheel_file.h"

namespace ww::wheel {

// The new members, by name. They hold no time and no path of the machine.
std::map<std::string, std::string> describe_contents(const WheelFile& wheel, const RepairResult& repaired);

struct Component {
  std::string name;
  std::string version;
  std::string purl;
  std::string file;       // of a library: its soname, or the name of its archive
  std::string reference;  // of a bundled one, its member
};

// Those of all the wheel's CycloneDX documents, whichever tool wrote them.
std::vector<Component> read_components(const WheelFile& wheel);

// "libyaml 0.2.5".
std::string origin_of(const LibraryOrigin& provenance);

// Sets the origin of each binary that an earlier repair bundled.
void read_origins(const WheelFile& wheel, std::vector<Binary>& binaries);

}  // namespace ww::wheel
