// Finds, among all the workflows of a repository, the builds that make its release.
#pragma once

#include "app/cibuildwheel/notes.h"
#include "app/cibuildwheel/workflows/build_call.h"

namespace ww::cibuildwheel {

// They may be of several workflows, if nothing tells which of those is the release.
std::vector<BuildCall> find_release_calls(const Repository& repository, Notes& notes);

}  // namespace ww::cibuildwheel
