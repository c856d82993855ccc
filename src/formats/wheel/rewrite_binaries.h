// Carries out the plan for each binary: strips, edits, and reads the result back.
#pragma once

#include "formats/wheel/bundle.h"
#include "formats/wheel/output.h"

namespace ww::wheel {

// The work is done when `output` is written, so `wheel` and `bundle` must last until then.
void put_binaries(const WheelFile& wheel, const Bundle& bundle, bool strip, Output& output);

}  // namespace ww::wheel
