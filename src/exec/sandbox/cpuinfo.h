// What /proc/cpuinfo says in a sandbox for an emulated architecture.
#pragma once

#include <string>

namespace ww::sandbox {

inline const std::string cpuinfo_file = "/proc/cpuinfo";

// For emulated aarch64, as many processors as the host has, each with only the features that every such
// machine has. Empty where the host's own file is left.
std::string emulated_cpuinfo(const std::string& architecture);

}  // namespace ww::sandbox
