#include "formats/packaging/platform.h"

#include <fmt/core.h>
#include <array>
#include "core/base/text.h"

namespace ww::packaging {
namespace {

constexpr std::array<std::pair<std::string_view, unsigned>, 3> old_names{
    {{"manylinux1", 5}, {"manylinux2010", 12}, {"manylinux2014", 17}}};

std::optional<Platform> parse_after_major(Libc libc, std::string_view rest) {
  const auto [minor, architecture] = split_once(rest, "_").value_or(std::pair(rest, ""));
  const auto number = parse_unsigned(minor);
  if (!number || *number > 9999) return std::nullopt;
  return Platform{libc, static_cast<unsigned>(*number), std::string(architecture)};
}

}  // namespace

std::optional<Platform> Platform::parse(std::string_view tag) {
  const auto [family, rest] = split_once(tag, "_").value_or(std::pair(tag, ""));
  for (const auto& [name, level] : old_names) {
    if (family == name) return Platform{Libc::glibc, level, std::string(rest)};
  }
  if (family == "linux" && !rest.empty()) return Platform{.architecture = std::string(rest)};
  if (family == "manylinux" && rest.starts_with("2_")) return parse_after_major(Libc::glibc, rest.substr(2));
  if (family == "musllinux" && rest.starts_with("1_")) return parse_after_major(Libc::musl, rest.substr(2));
  return std::nullopt;
}

std::string level_name(Libc libc, unsigned minor) {
  return fmt::format("{}_{}", libc == Libc::glibc ? "manylinux_2" : "musllinux_1", minor);
}

std::vector<std::string> Platform::accepted_tags() const {
  std::vector<std::string> tags;
  for (Platform older = *this; libc && older.minor >= (libc == Libc::glibc ? 5U : 1U); --older.minor) {
    tags.push_back(older.tag());
    for (const auto& [name, named_minor] : old_names) {
      if (libc == Libc::glibc && named_minor == older.minor)
        tags.push_back(fmt::format("{}_{}", name, architecture));
    }
  }
  // A team's own index may hold such wheels.
  tags.push_back("linux_" + architecture);
  return tags;
}

}  // namespace ww::packaging
