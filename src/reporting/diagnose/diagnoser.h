// Finds the root cause in a build log, in one pass and in bounded memory.
#pragma once

#include <memory>

#include "reporting/diagnose/cause.h"
#include "reporting/diagnose/rules.h"

namespace ww::diagnose {

class Matcher;

class Diagnoser {
 public:
  // Compiles every pattern, so make one only when something has failed.
  explicit Diagnoser(Rules user_rules = {});

  // Where no rule fits, the cause is the last line that is not blank.
  // `guard_line` is what a guard in the sandbox wrote, if one did. A line that quotes it is decisive.
  Cause read(File& log, std::string_view guard_line = {}) const;
  Cause read(std::string_view log) const;

 private:
  std::shared_ptr<const Matcher> matcher_;
};

}  // namespace ww::diagnose
