#include "core/base/host.h"

#include <pwd.h>
#include <sched.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/base/process.h"
#include "core/base/text.h"

namespace ww {
namespace {

// The numbers in a control file; "max" and "-1", which mean no limit, end the list.
std::vector<std::uint64_t> numbers_in(const fs::path& file) {
  std::vector<std::uint64_t> numbers;
  if (::access(file.c_str(), R_OK) != 0) return numbers;
  for (const std::string& word : split(trim(read_file(file)), ' ')) {
    const std::optional<std::uint64_t> number = parse_unsigned(word);
    if (!number) break;
    numbers.push_back(*number);
  }
  return numbers;
}

void tighten(CgroupLimits& limits, const fs::path& group) {
  std::vector<std::uint64_t> quota = numbers_in(group / "cpu.max");
  for (const char* name : {"cpu.cfs_quota_us", "cpu.cfs_period_us"}) {
    for (const std::uint64_t number : numbers_in(group / name)) quota.push_back(number);
  }
  if (quota.size() == 2 && quota[1] != 0) {
    const double cores = static_cast<double>(quota[0]) / static_cast<double>(quota[1]);
    limits.cores = std::min(cores, limits.cores.value_or(cores));
  }
  for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
    for (const std::uint64_t bytes : numbers_in(group / name)) {
      limits.memory = std::min(bytes, limits.memory.value_or(bytes));
    }
  }
}

const CgroupLimits& own_limits() {
  static const CgroupLimits limits =
      read_cgroup_limits(read_file_if_present("/proc/self/cgroup").value_or(""), "/sys/fs/cgroup");
  return limits;
}

}  // namespace

CgroupLimits read_cgroup_limits(std::string_view membership, const fs::path& root) {
  CgroupLimits limits;
  for (const std::string& line : split_lines(membership)) {
    // "0::/path" in version 2, "4:cpu,cpuacct:/path" in version 1.
    const std::vector<std::string> fields = split(line, ':');
    if (fields.size() < 3) continue;
    fs::path group = root / fields[1];
    tighten(limits, group);
    for (const fs::path& part : fs::path(fields[2]).relative_path()) tighten(limits, group /= part);
  }
  return limits;
}

std::string host_architecture() {
  utsname names{};
  ::uname(&names);
  return names.machine;
}

unsigned usable_cores() {
  cpu_set_t allowed;
  const long count = ::sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                                           : ::sysconf(_SC_NPROCESSORS_ONLN);
  const auto cores = static_cast<double>(count);
  return static_cast<unsigned>(std::max(1.0, std::min(cores, std::ceil(own_limits().cores.value_or(cores)))));
}

std::uint64_t usable_memory() {
  const auto physical = static_cast<std::uint64_t>(::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE));
  return std::min(physical, own_limits().memory.value_or(physical));
}

std::optional<fs::path> system_certificates() {
  for (const char* path : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                           "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
    if (::access(path, R_OK) == 0) return path;
  }
  return std::nullopt;
}

std::optional<fs::path> host_certificates() {
  for (const char* name : {"SSL_CERT_FILE", "CURL_CA_BUNDLE"}) {
    const std::string path = host_variable(name).value_or("");
    if (::access(path.c_str(), R_OK) == 0) return fs::absolute(path);
  }
  return system_certificates();
}

fs::path home_folder() {
  if (const std::optional<std::string> home = host_variable("HOME")) return *home;
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> buffer{};
  ::getpwuid_r(::getuid(), &entry, buffer.data(), buffer.size(), &found);
  if (found == nullptr) throw Error(Fault::surroundings, "this user has no home folder", "set HOME");
  return found->pw_dir;
}

}  // namespace ww
