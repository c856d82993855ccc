// Something that an audit has to say about a wheel.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ww::wheel {

enum class Severity : std::uint8_t {
  error,    // the wheel is not what its name, or the policy asked for, says
  warning,  // it is, but may still fail its users
  note,     // why it has no better tag
};

struct Finding {
  std::string_view kind;  // one of those in docs/wheels.md
  Severity severity = Severity::warning;
  std::string file;  // the member, if it is about one
  std::string message;
  std::string hint;
  // These are set where the finding limits the tag.
  std::string origin;
  std::string library;
  std::string version;
  std::vector<std::string> symbols;
  std::string best_tag;  // that this finding alone would allow
};

using Findings = std::vector<Finding>;

// "<cure>, or accept it with ...".
std::string accept_hint(std::string_view kind, std::string_view cure);

inline constexpr std::string_view native_cpu_hint =
    "remove the option, or accept it with --allow-isa-extensions (in a recipe, repair.allow_isa_extensions)";

void append(Findings& findings, Findings more);

}  // namespace ww::wheel
