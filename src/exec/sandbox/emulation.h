// Running another architecture's programs through qemu-user.
#pragma once

#include <string>
#include <vector>

namespace ww::sandbox {

bool needs_emulator(const std::string& architecture);

// The words to put before a command, inside its sandbox, so that `uname` names the architecture.
std::vector<std::string> personality_prefix(const std::string& architecture);

// The words to put before a command so that it and its children can run programs of `architecture`; none if
// the host can already. The emulator is registered in a namespace of its own, so the host is not changed.
// Throws Fault::unreachable if a program is missing.
std::vector<std::string> emulation_prefix(const std::string& architecture);

}  // namespace ww::sandbox
