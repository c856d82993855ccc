// Compares the contents of a wheel with those of the one whose place it takes.
#pragma once

#include <set>

#include "formats/wheel/compare.h"
#include "formats/wheel/wheel_file.h"

namespace ww::wheel {

// The differences do not name the wheels yet.
std::vector<Difference> compare_pair(const WheelFile& old, const WheelFile& now);

// The requirements and entry points of a wheel, each as a phrase that no backend's spelling changes.
std::set<std::string> installed_metadata(const std::vector<zip::Member>& members);

}  // namespace ww::wheel
