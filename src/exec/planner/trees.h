// Operations that only rearrange trees, and the tree in which a query hands back its answer.
#pragma once

#include "core/engine/operation.h"
#include "model/lock/lock.h"

namespace ww::planner {

enum class Clash : std::uint8_t {
  is_error,    // two inputs hold different things at one path
  later_wins,  // in the order of the inputs' names
};

// The union of all inputs.
store::Tree merge_inputs(const engine::StepContext& context, Clash clash);
engine::OperationPtr merge_operation(Clash clash);

// What lies below `folder` in its one input.
engine::OperationPtr subtree_operation(const std::string& folder);
// The reverse: its one input, put below `folder`.
engine::OperationPtr graft_operation(const std::string& folder);

// Fails with this message: for a fault that planning finds in one target, while the others can go on.
engine::OperationPtr failing_operation(const std::string& message, const std::string& hint);

// Throws Fault::step unless the source has this folder.
void require_subdir(const store::Tree& source, const std::string& subdir);

// The wheels at the top of a tree, by file name.
std::map<std::string, store::Blob> wheels_in(const store::Tree& tree);

// `asked` may be left empty: the planner knows what it asked.
engine::Result answer(const store::Store& store, const lock::Entry& entry);
lock::Entry read_answer(const store::Store& store, const Digest& output);

}  // namespace ww::planner
