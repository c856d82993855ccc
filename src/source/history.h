// Gives a source the .git that its build asks for (see git/dot_git.h).
#pragma once

#include <set>
#include "source/snapshot.h"

namespace ww::source {

// The input of these operations that holds the source's files.
inline const std::string files_input = "source";

// Adds a .git to `tree`, with two lists for helpers/ready_git.sh: the user's changes to tracked files, and
// the user's untracked files. Their paths are relative to `folder`.
void add_dot_git(store::Tree& tree, const std::string& folder, const store::Tree& dot_git,
                 const store::Store& store, const std::set<std::string>& changed = {},
                 const std::set<std::string>& untracked = {});

// Call it after the snapshot. Its output is the checkout's top, with the files at `source.path_from_top()`.
std::shared_ptr<const engine::Operation> add_local_history_operation(const LocalSource& source);

}  // namespace ww::source
