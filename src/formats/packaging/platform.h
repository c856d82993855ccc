// A Platform is what a wheel is built for: the C library, its version and the architecture, as a Linux
// platform tag names them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace ww::packaging {

enum class Libc : std::uint8_t { glibc, musl };

// "manylinux_2_17".
std::string level_name(Libc libc, unsigned minor);

// Those that have official images, as wheel tags spell them.
inline const std::vector<std::string> architectures{"x86_64",  "aarch64", "i686",   "armv7l",
                                                    "ppc64le", "s390x",   "riscv64"};

struct Platform {
  std::optional<Libc> libc;  // none for "linux_x86_64", which promises nothing
  unsigned minor = 0;        // 17 for glibc 2.17, 2 for musl 1.2
  std::string architecture;  // empty for a level alone, such as "manylinux2014"

  static std::optional<Platform> parse(std::string_view tag);

  std::string level() const { return libc ? level_name(*libc, minor) : "linux"; }
  std::string tag() const { return level() + '_' + architecture; }
  // Of the wheels that install there, the most specific first.
  std::vector<std::string> accepted_tags() const;
};

}  // namespace ww::packaging
