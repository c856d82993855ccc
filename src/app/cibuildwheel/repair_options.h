// A project's `repair-wheel-command`, where the built-in repair can do the same.
#pragma once

#include <optional>
#include <string>

namespace ww::cibuildwheel {

// The options of `auditwheel repair` as keys of `repair`, if it has no others.
std::optional<std::string> native_repair(const std::string& whole);

}  // namespace ww::cibuildwheel
