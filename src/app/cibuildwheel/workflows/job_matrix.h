// The combinations of a job's `strategy.matrix`.
#pragma once

#include <vector>

#include "app/cibuildwheel/workflows/expression.h"

namespace ww::cibuildwheel {

// Without a matrix there is one, and it is empty. What is unknown of the matrix gives one whose values are
// unknown. Throws Fault::input for far more than GitHub would run.
std::vector<Json> combinations_of(const Json& matrix);

}  // namespace ww::cibuildwheel
