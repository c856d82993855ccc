// The cores, memory, certificates and home folder that this machine offers to this process.
#pragma once

#include <cstdint>
#include <string>

#include "core/base/file.h"

namespace ww {

// As wheel tags spell it: "x86_64", "aarch64".
std::string host_architecture();

// Both respect the limits of our cgroup and of those above it.
unsigned usable_cores();
std::uint64_t usable_memory();

struct CgroupLimits {
  std::optional<double> cores;
  std::optional<std::uint64_t> memory;
};

// `membership` is the text of /proc/self/cgroup, and `root` is where cgroups are mounted.
CgroupLimits read_cgroup_limits(std::string_view membership, const fs::path& root);

// The distribution's bundle of certificates.
std::optional<fs::path> system_certificates();
// The bundle of certificates that SSL_CERT_FILE or CURL_CA_BUNDLE names, or else the system's.
std::optional<fs::path> host_certificates();

// HOME, or the password file's entry when that is unset.
fs::path home_folder();

}  // namespace ww
