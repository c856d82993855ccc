// The seccomp filter that makes chown do nothing. A user namespace made without privileges has one user, so a
// package manager's chown would fail in it.
#pragma once

#include <string>

namespace ww::sandbox {

// A seccomp program under which changing a file's owner succeeds and does nothing. Trees hold no owners.
std::string pretend_ownership_filter();

}  // namespace ww::sandbox
