// The operations behind a `git` source: pin a ref, get the commit's snapshot, unpack it.
#pragma once

#include "core/engine/operation.h"
#include "exec/planner/services.h"
#include "model/lock/entries.h"
#include "model/lock/lock.h"

namespace ww::recipe {
struct GitSource;
}

namespace ww::source {

// What the lock remembers of the question. It names no secret and no folder of this machine.
std::vector<std::string> git_question(const recipe::GitSource& source);

// The query for a PinnedCommit.
std::shared_ptr<const engine::Operation> resolve_git_operation(const planner::Services& services,
                                                               const recipe::GitSource& source);

// Its output holds the file that `pinned` names: from a mirror, or else made again through git.
std::shared_ptr<const engine::Operation> fetch_commit_operation(const planner::Services& services,
                                                                const recipe::GitSource& source,
                                                                const lock::PinnedCommit& pinned);

// Like unpack_operation(), but with the outdated products dated first.
std::shared_ptr<const engine::Operation> unpack_commit_operation(const planner::Services& services,
                                                                 const lock::PinnedCommit& pinned);

// The query for the PinnedHistory of a commit.
std::shared_ptr<const engine::Operation> pin_history_operation(const planner::Services& services,
                                                               const recipe::GitSource& source,
                                                               const lock::PinnedCommit& commit);

// Its output holds the file that `history` names: from a mirror, or else made again through git.
std::shared_ptr<const engine::Operation> fetch_history_operation(const planner::Services& services,
                                                                 const recipe::GitSource& source,
                                                                 const lock::PinnedCommit& commit,
                                                                 const lock::PinnedHistory& history);

// Takes that file as `archive_input`, and adds its contents to source::files_input.
std::shared_ptr<const engine::Operation> add_history_operation(const planner::Services& services);

}  // namespace ww::source
