// Versions and their specifiers, as PEP 440 defines them, and the Pythons that they admit.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace ww::packaging {

struct Version {
  std::uint64_t epoch = 0;
  std::vector<std::uint64_t> release;
  std::optional<std::pair<std::string, std::uint64_t>> pre;  // "a", "b" or "rc"
  std::optional<std::uint64_t> post;
  std::optional<std::uint64_t> dev;
  std::string local;

  static std::optional<Version> parse(std::string_view text);
  // In the normal form.
  std::string text() const;

  std::strong_ordering operator<=>(const Version& other) const;
  bool operator==(const Version& other) const { return std::is_eq(*this <=> other); }
};

// For a final release, and specifiers such as ">=3.9,!=3.10.*". One that cannot be read is left for pip to
// judge.
bool satisfies(const Version& release, std::string_view specifiers);

// A Python that wheels are built for.
struct Interpreter {
  std::string implementation = "cp";
  unsigned minor = 0;
  bool free_threaded = false;

  std::string pypy_abi = "pp73";

  // As recipes write it: "3.12", "3.14t" or "pypy3.11".
  static std::optional<Interpreter> parse(std::string_view text);
  // Of "cp312", "cp314t" or "pp311".
  static std::optional<Interpreter> of_tag(std::string_view tag);

  bool is_pypy() const { return implementation == "pp"; }
  std::string version() const {
    return (is_pypy() ? "pypy3." : "3.") + std::to_string(minor) + (free_threaded ? "t" : "");
  }
  std::string python_tag() const { return implementation + '3' + std::to_string(minor); }  // "cp314"
  std::string tag() const { return python_tag() + (free_threaded ? "t" : ""); }            // "cp314t"
  std::string abi() const { return is_pypy() ? "pypy3" + std::to_string(minor) + '_' + pypy_abi : tag(); }
  // Whether a requires-python admits its newest release, or names one of its releases.
  bool is_admitted_by(std::string_view requires_python) const;
};

}  // namespace ww::packaging
