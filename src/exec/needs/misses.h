// A Miss is what a line of a build's log says is missing from the system. Misses are guesses, good only for
// hints and for what --learn tries.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace ww::needs {

struct Miss {
  enum class Kind : std::uint8_t { header, library, module, cmake_package, command, system_package };

  Kind kind = Kind::header;
  std::string name;  // "yaml.h", "yaml" after -l, "yaml-0.1" of pkg-config

  // "the header yaml.h".
  std::string describe() const;
  // Whether a package's file, by its path below the prefix, is what was missed.
  bool is_met_by(const std::string& path) const;
  // Parts that the name of its package may have, the likeliest first.
  std::vector<std::string> name_parts() const;
  // A program that says where a library lies belongs with that library.
  bool is_tool() const;

  bool operator==(const Miss&) const = default;
};

// What is left of a package's name without the parts that distributions add: "pcap" for "libpcap-devel".
std::string core_of_package(const std::string& name);

// In the words of a compiler, a linker, a shell, pkg-config or a build system.
std::optional<Miss> miss_in(const std::string& line);

// The words of a line that says in some other way that something is missing, unless it is that of a probe.
std::vector<std::string> words_of_complaint(const std::string& line);

}  // namespace ww::needs
