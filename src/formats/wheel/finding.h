// A Finding is something that an audit has to say about a wheel.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/error.h"
#include "core/base/lists.h"

namespace ww::wheel {

enum class Severity : std::uint8_t {
  error,    // the wheel is not what its name, or the policy asked for, says
  warning,  // it is, but may still fail its users
  note,     // why it has no better tag
};

struct Finding {
  std::string_view kind;  // one of those in docs/wheels.md
  Severity severity = Severity::warning;
  std::string file;     // the member, if it is about one
  std::string subject;  // otherwise, what tells it from other warnings of its kind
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

// "<cure>, or accept it with ...", where `kind` is the name of a guard.
std::string accept_hint(std::string_view kind, std::string_view cure);

// The error with which that guard stops a step.
Error refusal(std::string_view guard, std::string message, std::string_view cure, Fault fault = Fault::step);

// What the guard `kind` says of `file`, which is empty for the wheel as a whole.
Finding guard_finding(std::string_view kind, std::string file, std::string message, std::string_view cure,
                      Severity severity = Severity::error);
void drop_allowed(Findings& findings, const std::set<std::string>& kinds);

}  // namespace ww::wheel
