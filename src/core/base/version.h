// The version of this program.
#pragma once

#include <string_view>

namespace ww {

std::string_view program_version();
// The same, with a digest of the source: two programs that agree in it give the same outputs.
std::string_view code_version();

}  // namespace ww
