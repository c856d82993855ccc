// A TOML file as a plain tree. It keeps toml++ to one file, and keys in the order in which they were written.
#pragma once

#include <cstdint>
#include <string_view>

#include "core/base/diagnostic.h"
#include "core/base/error.h"

namespace ww::packaging {

struct Toml {
  enum class Kind : std::uint8_t { absent, scalar, list, table };

  Kind kind = Kind::absent;
  std::string key;   // in its table
  std::string text;  // numbers and booleans as Python prints them
  std::vector<Toml> children;
  Location where;

  explicit operator bool() const { return kind != Kind::absent; }
  // Absent unless this is a table with that key.
  const Toml& operator[](std::string_view name) const;
  // A list's scalars, or a scalar alone.
  std::vector<std::string> texts() const;
};

// Throws Fault::input for bad syntax.
Toml parse_toml(std::string text, std::string name);

// Throws Fault::input, showing the place.
[[noreturn]] void refuse(const Location& where, std::string message, std::string suggestion = {});

// The same error, for a file that a step reads.
Error as_fault_of_step(const Error& error);

}  // namespace ww::packaging
