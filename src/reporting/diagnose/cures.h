// What to do about a cause, where that is known.
#pragma once

#include "reporting/diagnose/cause.h"

namespace ww::diagnose {

// Empty if nothing is known. `notes` are the lines that followed the cause.
std::string cure_for(const Cause& cause, const std::string& notes);

}  // namespace ww::diagnose
