// The step that audits a built wheel and makes it portable, inside this process.
#pragma once

#include "engine/operation.h"
#include "library/libraries.h"
#include "wheel/repair.h"

namespace ww::python {

inline const std::string wheels_input = "wheels";

struct RepairSpec {
  wheel::RepairOptions options;  // all but the mounts, the threads and the cancellation
  std::vector<library::LibraryInput> libraries;
  std::optional<std::uint64_t> max_size;
  std::string expected_version;  // any, when empty
};

std::shared_ptr<const engine::Operation> repair_operation(RepairSpec spec);

}  // namespace ww::python
