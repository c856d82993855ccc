// Operations that only rearrange trees.
#pragma once

#include "engine/operation.h"

namespace ww::steps {

enum class Clash : std::uint8_t {
  is_error,    // two inputs hold different things at one path
  later_wins,  // in the order of the inputs' names
};

// The union of all inputs.
store::Tree merge_inputs(const engine::StepContext& context, Clash clash);
std::shared_ptr<const engine::Operation> merge_operation(Clash clash);

// Its output is its one input, without the paths that match (see source/patterns.h).
std::shared_ptr<const engine::Operation> exclude_operation(const std::vector<std::string>& patterns);

// Fails with this message: for a fault that planning finds in one target, while the others can go on.
std::shared_ptr<const engine::Operation> failing_operation(const std::string& message,
                                                           const std::string& hint);

// Throws Fault::step unless the source has this folder.
void require_subdir(const store::Tree& source, const std::string& subdir);

// The wheels at the top of a tree, by file name.
std::map<std::string, store::Blob> wheels_in(const store::Tree& tree);

}  // namespace ww::steps
