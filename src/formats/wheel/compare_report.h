// A comparison for people and for programs.
#pragma once

#include "formats/wheel/compare.h"

namespace ww::wheel {

// One line for all the wheels that differ in the same way.
std::vector<std::string> lines_of(const std::vector<Difference>& differences);

std::string to_text(const Comparison& comparison);
std::string to_json(const Comparison& comparison);

}  // namespace ww::wheel
