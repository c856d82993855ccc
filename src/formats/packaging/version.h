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
  std::string implementation = "cp";  // or "pp" for PyPy, or "gp" for GraalPy
  unsigned minor = 0;
  bool free_threaded = false;

  // What the ABI of PyPy or GraalPy is named after: "pp73", "250". An image may have another than the usual.
  std::string abi_release;

  // As recipes write it: "3.12", "3.14t", "pypy3.11" or "graalpy3.12".
  static std::optional<Interpreter> parse(std::string_view text);
  // Of "cp312", "cp314t", "pp311" or "gp312".
  static std::optional<Interpreter> of_tag(std::string_view tag);

  bool is_cpython() const { return implementation == "cp"; }
  bool is_graalpy() const { return implementation == "gp"; }
  std::string version() const;
  std::string tag() const;         // in the names of steps: "cp314t", "gp312"
  std::string python_tag() const;  // in the names of wheels: "cp314", "graalpy312"
  std::string abi() const;         // likewise: "cp314t", "graalpy250_312_native"
  std::string identifier() const;  // as cibuildwheel calls it: "cp314t", "gp312_250"
  // Whether a requires-python admits its newest release, or names one of its releases.
  bool is_admitted_by(std::string_view requires_python) const;
};

}  // namespace ww::packaging
