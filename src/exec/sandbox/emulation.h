// Running another architecture's programs through qemu-user.
#pragma once

#include <string>
#include <vector>

namespace ww::sandbox {

bool needs_emulator(const std::string& architecture);

inline const std::string cpuinfo_file = "/proc/cpuinfo";

// That file for emulated aarch64: as many processors as the host has, each with only the features that every
// such machine has. Empty where the host's own file is left.
std::string emulated_cpuinfo(const std::string& architecture);

// The words to put before a command, inside its sandbox, so that `uname` names the architecture.
std::vector<std::string> personality_prefix(const std::string& architecture);

// The words to put before a command so that it and its children can run programs of `architecture`; none if
// the host can already. The emulator is registered in a namespace of its own, so the host is not changed.
// Throws Fault::unreachable if a program is missing.
std::vector<std::string> emulation_prefix(const std::string& architecture);

}  // namespace ww::sandbox
