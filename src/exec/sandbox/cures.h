// Explains why an engine did not start a sandbox, and says what to do about it.
#pragma once

#include "core/base/error.h"
#include "core/base/file.h"

namespace ww::sandbox {

// `complaint` is what the engine printed. The kernel's settings are read below `system`.
std::string cure_for(const std::string& engine, std::string_view complaint, const fs::path& system = "/");

// Of Fault::unreachable, like a dead mirror, but with a topic that tells the two apart.
Error no_sandbox(std::string message, std::string hint = {});
// The same, with the cure as its hint.
Error start_failure(const std::string& engine, std::string_view complaint);

}  // namespace ww::sandbox
