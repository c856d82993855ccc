// Gives a source its .git (see git/dot_git.h), and the rules of the folders above it.
#pragma once

#include <set>
#include "steps/source/snapshot.h"

namespace ww::source {

// The input of these operations that holds the source's files.
inline const std::string files_input = "source";

// Adds a .git to `tree`, with two lists for helpers/ready_git.sh: the user's changes to tracked files, and
// the user's untracked files. Their paths are relative to `folder`.
void add_dot_git(store::Tree& tree, const std::string& folder, const store::Tree& dot_git,
                 const store::Store& store, const std::set<std::string>& changed = {},
                 const std::set<std::string>& untracked = {});

// Has git report these paths of `tree` as the user's own uncommitted work.
void count_as_uncommitted(store::Tree& tree, const std::vector<std::string>& paths,
                          const store::Store& store);

// Call it after the snapshot. Its output is the checkout's top, with the files in their folder below it.
engine::OperationPtr add_local_history_operation(const LocalSource& source);
// The same without a .git, for a source that has a top_of_ignore_rules().
engine::OperationPtr add_ignore_rules_operation(const LocalSource& source);

}  // namespace ww::source
