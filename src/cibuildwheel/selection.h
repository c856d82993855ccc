// Which builds a project's settings ask for, and which of them wheelworks can make on this host.
#pragma once

#include "cibuildwheel/settings.h"

namespace ww::cibuildwheel {

struct Target {
  std::string identifier;  // "cp312-manylinux_x86_64"
  std::string python;      // "3.12"
  std::string image;       // as a recipe names it
};

// Notes the builds that it leaves out.
std::vector<Target> select_targets(const Settings& settings, const std::string& requires_python,
                                   Notes& notes);

}  // namespace ww::cibuildwheel
