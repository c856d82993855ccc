#include "exec/sandbox/ownership_filter.h"

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/syscall.h>

#include <cstddef>
#include <cstdint>
#include <vector>

namespace ww::sandbox {
namespace {

#ifdef __x86_64__
constexpr std::uint32_t own_architecture = AUDIT_ARCH_X86_64;
constexpr std::initializer_list<std::uint32_t> pretended{SYS_chown, SYS_lchown, SYS_fchown, SYS_fchownat};
#else
constexpr std::uint32_t own_architecture = AUDIT_ARCH_AARCH64;
constexpr std::initializer_list<std::uint32_t> pretended{SYS_fchown, SYS_fchownat};
#endif

sock_filter load(std::uint32_t offset) {
  return {.code = BPF_LD | BPF_W | BPF_ABS, .k = offset};
}

sock_filter skip_next(std::uint32_t value, bool if_equal) {
  return {.code = BPF_JMP | BPF_JEQ | BPF_K,
          .jt = static_cast<std::uint8_t>(if_equal),
          .jf = static_cast<std::uint8_t>(!if_equal),
          .k = value};
}

sock_filter answer(std::uint32_t action) {
  return {.code = BPF_RET | BPF_K, .k = action};
}

}  // namespace

std::string pretend_ownership_filter() {
  std::vector<sock_filter> program{load(offsetof(seccomp_data, arch)), skip_next(own_architecture, true),
                                   answer(SECCOMP_RET_ALLOW), load(offsetof(seccomp_data, nr))};
  for (const std::uint32_t call : pretended) {
    program.push_back(skip_next(call, false));
    program.push_back(answer(SECCOMP_RET_ERRNO));  // with the number 0
  }
  program.push_back(answer(SECCOMP_RET_ALLOW));
  return {reinterpret_cast<const char*>(program.data()), program.size() * sizeof(sock_filter)};
}

}  // namespace ww::sandbox
