// Lists what two locks pin differently, in parts that can be tried one by one.
#pragma once

#include "model/lock/lock.h"

namespace ww::lock {

struct Difference {
  std::string package;       // among requirements, in all entries at once; or else
  std::optional<Key> entry;  // which is taken whole
  std::string title;         // "cython 3.0.12 -> 3.1.0"
};

// Only in entries that were asked the same, and not in the source `except` or its history.
std::vector<Difference> differences_between(const Lock& before, const Lock& after,
                                            const std::optional<Key>& except);
// `before` with those differences applied. Packages that only one side has are always there, since what needs
// them may come from either.
Lock with_differences(Lock before, const Lock& after, const std::vector<Difference>& applied);

}  // namespace ww::lock
