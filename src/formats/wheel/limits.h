// A Limit is a need that keeps a wheel's files from running on older systems. Each symbol is looked at once,
// not once a level.
#pragma once

#include "formats/wheel/finding.h"
#include "formats/wheel/policy.h"
#include "formats/wheel/wheel_file.h"

namespace ww::wheel {

struct Limit {
  std::size_t level = 0;  // the first that allows it; past the last if none does
  Finding finding;

  // `minor` may lie between two levels, or beyond the last.
  bool rules_out(const Policy& policy, unsigned minor) const;
};

// The worst come first. What even the oldest level allows is left out.
std::vector<Limit> find_limits(const std::vector<Binary>& binaries, const Policy& policy,
                               const std::vector<std::string>& exclude,
                               const std::set<std::string>& allowed_guards);

inline std::size_t best_level(const std::vector<Limit>& limits) {
  return limits.empty() ? 0 : limits.front().level;
}

}  // namespace ww::wheel
