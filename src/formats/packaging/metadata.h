// The header fields of METADATA, PKG-INFO and WHEEL files.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/base/file.h"

namespace ww::packaging {

struct Metadata {
  std::string name;
  std::string version;
  std::string requires_python;
  std::vector<std::string> requires_dist;  // as written, markers included
};

Metadata parse_metadata(std::string_view text);
// Every value of a field, whose name is matched in any case. Folded lines are joined.
std::vector<std::string> field_values(std::string_view text, std::string_view field);
// `text` with that field's lines replaced by one for each value, where the first of them stood.
std::string with_field(std::string_view text, std::string_view field, const std::vector<std::string>& values);

}  // namespace ww::packaging
