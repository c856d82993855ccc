#pragma once

#include <vector>

#include "store/tree.h"

namespace ww::store {

struct TreeChange {
  std::string path;
  std::string
      what;  // "added", "removed", "changed", "made executable", "no longer executable", "dated later"
};

// Sorted by path. A folder is named only if it is empty.
std::vector<TreeChange> changes_between(const Tree& before, const Tree& after);

}  // namespace ww::store
