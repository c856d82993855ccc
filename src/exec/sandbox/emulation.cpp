#include "exec/sandbox/emulation.h"

#include <elf.h>
#include <fmt/core.h>

#include <thread>

#include "core/base/error.h"
#include "core/base/host.h"
#include "core/base/lines.h"
#include "core/base/process.h"
#include "core/base/text.h"
#include "exec/sandbox/embedded.h"
#include "formats/elf/header.h"

namespace ww::sandbox {
namespace {

constexpr const char* formats_folder = "/proc/sys/fs/binfmt_misc";

std::string qemu_for(const std::string& architecture) {
  if (architecture == "i686") return "qemu-i386";
  return architecture == "armv7l" ? "qemu-arm" : "qemu-" + architecture;
}

// Flag F makes the kernel open the emulator once, so that a sandbox need not hold it.
bool host_emulates(const std::string& architecture) {
  const std::string entry =
      read_file_if_present(fs::path(formats_folder) / qemu_for(architecture)).value_or("");
  const auto flags = split_once(entry, "flags:");
  return entry.starts_with("enabled") && flags && contains(first_line(flags->second), "F");
}

// Matches the executables and shared objects of the machine, by the first 20 bytes of their header.
std::string registration(const elf::Architecture& machine, const fs::path& emulator) {
  const auto half = [&](unsigned value) {
    return fmt::format(R"(\x{:02x}\x{:02x})", machine.big_endian ? value >> 8U : value & 0xffU,
                       machine.big_endian ? value & 0xffU : value >> 8U);
  };
  const std::string any = half(0) + half(0) + half(0) + half(0) + R"(\x00)";
  const std::string all = half(0xffff);
  return fmt::format(R"(:qemu:M::\x7fELF\x0{}\x0{}\x01{}{}{}:{}\xff{}{}{}:{}:F)", machine.wide ? 2 : 1,
                     machine.big_endian ? 2 : 1, any, half(ET_EXEC), half(machine.machine), all + all + all,
                     any, half(0xfffe), all, emulator.native());
}

fs::path need(const std::string& architecture, const std::vector<std::string>& names,
              const std::string& package) {
  for (const std::string& name : names) {
    if (const std::optional<fs::path> found = find_program(name)) return *found;
  }
  throw Error(Fault::unreachable,
              fmt::format("running {} programs needs {}, which is not on PATH", architecture, names.at(0)),
              fmt::format("install the package `{}`", package));
}

}  // namespace

bool needs_emulator(const std::string& architecture) {
  return !architecture.empty() && architecture != host_architecture() &&
         (architecture != "i686" || host_architecture() != "x86_64");
}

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

std::vector<std::string> personality_prefix(const std::string& architecture) {
  if (architecture != "i686" || needs_emulator(architecture)) return {};
  return {"linux32"};
}

std::vector<std::string> emulation_prefix(const std::string& architecture) {
  if (!needs_emulator(architecture) || host_emulates(architecture)) return {};
  const std::string qemu = qemu_for(architecture);
  const fs::path emulator = need(architecture, {qemu + "-static", qemu}, "qemu-user-static");
  return {need(architecture, {"unshare"}, "util-linux"),
          "--user",
          "--map-root-user",
          "--mount",
          "/bin/sh",
          "-c",
          std::string(embedded_files().at("register_emulator.sh")),
          "sh",
          need(architecture, {"mount"}, "mount"),
          formats_folder,
          registration(*elf::find_architecture(architecture), emulator)};
}

}  // namespace ww::sandbox
