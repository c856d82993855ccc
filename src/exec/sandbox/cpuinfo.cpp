#include "exec/sandbox/cpuinfo.h"

#include <fmt/core.h>

#include <thread>

#include "exec/sandbox/emulation.h"

namespace ww::sandbox {

std::string emulated_cpuinfo(const std::string& architecture) {
  if (architecture != "aarch64" || !needs_emulator(architecture)) return {};
  std::string text;
  const unsigned count = std::thread::hardware_concurrency();
  for (unsigned number = 0; number < count; ++number) {
    // A Cortex-A57, which has the first version of the architecture.
    text += fmt::format(
        "processor\t: {}\nBogoMIPS\t: 100.00\nFeatures\t: fp asimd cpuid\nCPU implementer\t: 0x41\n"
        "CPU architecture: 8\nCPU variant\t: 0x1\nCPU part\t: 0xd07\nCPU revision\t: 0\n\n",
        number);
  }
  return text;
}

}  // namespace ww::sandbox
