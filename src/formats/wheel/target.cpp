#include "formats/wheel/target.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/base/error.h"
#include "core/base/text.h"

namespace ww::wheel {
namespace {

std::string describe_system(std::string_view architecture, std::optional<Libc> libc) {
  if (!libc) return std::string(architecture);
  return fmt::format("{} with {}", architecture, *libc == Libc::glibc ? "glibc" : "musl");
}

// A module may need no library at all, and still be imported only by a Python for musl.
std::optional<Libc> libc_of_binary(const Binary& binary) {
  const bool is_named_for_musl =
      binary.is_extension() && matches_glob("*-linux-musl*.so", fs::path(binary.member).filename());
  return is_named_for_musl ? Libc::musl : libc_of(binary.elf);
}

// Whether `other` could do the same job: both are programs, or both are one extension module.
bool is_counterpart(const Binary& binary, const Binary& other) {
  const auto module = [](const Binary& each) {
    return fs::path(each.member).replace_extension().replace_extension();
  };
  return binary.is_extension() ? module(binary) == module(other) : other.elf.is_program;
}

}  // namespace

std::vector<Platform> claimed_platforms(const WheelName& name) {
  std::vector<Platform> platforms;
  for (const std::string& tag : name.platforms) {
    if (tag == "any") continue;
    const auto platform = Platform::parse(tag);
    if (!platform) throw Error(Fault::input, fmt::format("it is for {}, which is not a Linux platform", tag));
    if (elf::find_architecture(platform->architecture) == nullptr) {
      throw Error(Fault::input,
                  fmt::format("no manylinux or musllinux level exists for the architecture of {}", tag),
                  "`wheelworks policies` lists those that do");
    }
    platforms.push_back(*platform);
  }
  return platforms;
}

std::string architecture_of(const WheelName& name, const std::vector<Binary>& binaries) {
  const std::vector<Platform> platforms = claimed_platforms(name);
  if (!platforms.empty()) return platforms.front().architecture;
  for (const Binary& binary : binaries) {
    if (binary.elf.architecture != nullptr) return std::string(binary.elf.architecture->name);
  }
  return {};
}

Libc libc_of(const WheelName& name, const std::vector<Binary>& binaries) {
  std::set<Libc> bound;
  for (const Binary& binary : binaries) {
    if (const auto libc = libc_of_binary(binary)) bound.insert(*libc);
  }
  if (bound.size() == 1) return *bound.begin();
  for (const Platform& platform : claimed_platforms(name)) {
    if (platform.libc) return *platform.libc;
  }
  return Libc::glibc;
}

Findings set_aside_foreign(std::vector<Binary>& binaries, std::string_view architecture, Libc libc,
                           const std::optional<std::set<Digest>>& source_files) {
  const auto is_foreign = [&](const Binary& binary) {
    return binary.elf.architecture == nullptr || binary.elf.architecture->name != architecture ||
           libc_of_binary(binary).value_or(libc) != libc;
  };
  const bool all_are = std::ranges::all_of(binaries, is_foreign);
  // A project may ship ready-built files for several machines, and choose among them when it runs.
  const auto is_shipped_on_purpose = [&](const Binary& binary, const std::set<Digest>& held) {
    const auto replaces_it = [&](const Binary& other) {
      return !is_foreign(other) && is_counterpart(binary, other);
    };
    const bool needs_counterpart = binary.elf.is_program || binary.is_extension();
    return held.contains(binary.digest) && (!needs_counterpart || std::ranges::any_of(binaries, replaces_it));
  };
  Findings findings;
  for (const Binary& binary : binaries) {
    if (!is_foreign(binary)) continue;
    const elf::Architecture* own = binary.elf.architecture;
    // Firmware is data, but a library for a machine that has no level is as wrong as one for a machine that
    // has.
    const bool is_firmware = own == nullptr && !binary.is_extension() && !binary.member.ends_with(".so");
    const bool is_fatal =
        !is_firmware && (all_are || (source_files && !is_shipped_on_purpose(binary, *source_files)));
    const std::string theirs =
        own != nullptr ? describe_system(own->name, libc_of_binary(binary)) : "another machine";
    findings.push_back(guard_finding(
        "foreign", binary.member,
        fmt::format("{} is for {}, not for {}{}", binary.member, theirs, describe_system(architecture, libc),
                    is_fatal ? "" : ", and was not examined"),
        "check which compiler built it and that no file of an earlier build was packed",
        is_fatal ? Severity::error : Severity::warning));
  }
  std::erase_if(binaries, is_foreign);
  return findings;
}

}  // namespace ww::wheel
