// Finds the rule for a line, trying all rules in one pass over it.
#pragma once

#include <re2/re2.h>
#include <re2/set.h>

#include "reporting/diagnose/rules.h"

namespace ww::diagnose {

// Patterns match bytes, because logs need not be UTF-8.
RE2::Options pattern_options();

class Matcher {
 public:
  // A user's rules come before the built-in ones.
  explicit Matcher(Rules user_rules);

  // Null if no rule fits.
  const Rule* match(std::string_view line) const;
  // Without the timestamp that a CI system or `docker build` put before it, and without indentation.
  std::string_view bare(std::string_view line) const;

 private:
  Rules rules_;
  RE2::Set patterns_;
  RE2 prefix_;
};

}  // namespace ww::diagnose
