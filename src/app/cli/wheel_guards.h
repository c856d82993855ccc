// --allow, for the commands that take wheels.
#pragma once

#include <set>

#include "app/cli/command.h"

namespace ww::cli {

Option allow_in_wheels_option();

// The guards that --allow and --allow-isa-extensions name. Throws Fault::input for an unknown one.
std::set<std::string> allowed_in_wheels(const Arguments& arguments);

}  // namespace ww::cli
