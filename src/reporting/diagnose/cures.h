// Suggests a cure for the causes that have a known one, such as a function that a newer Python has dropped.
#pragma once

#include "reporting/diagnose/cause.h"

namespace ww::diagnose {

// Empty if nothing is known. `notes` are the lines that followed the cause.
std::string cure_for(const Cause& cause, const std::string& notes);

}  // namespace ww::diagnose
