// The guard `wrong-python`: an extension module with a suffix that a Python of the wheel's tags does not look
// for.
#pragma once

#include "formats/wheel/contents.h"
#include "formats/wheel/finding.h"

namespace ww::wheel {

// `built_for` ("cp312") is one more Python that must find the modules, unless it is empty.
Findings check_module_names(const WheelFile& wheel, const std::vector<Binary>& binaries,
                            std::string_view built_for);

}  // namespace ww::wheel
