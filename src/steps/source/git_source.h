// The steps of a `git` source: pin a ref, get the commit's snapshot, unpack it, and add its history.
#pragma once

#include "steps/source/remote_source.h"

namespace ww::source {

// What the lock remembers of the question. It names no secret and no folder of this machine.
std::vector<std::string> git_question(const recipe::GitSource& source);

// These two throw planner::Unanswered until the lock has their pins. The pinned files come from a mirror, or
// are else made again through git.
PlannedSource plan_git(planner::Planner& planner, const lock::Key& key, const recipe::GitSource& named);
// A step whose output is the tree of a `git` source with its .git.
StepId plan_git_history(planner::Planner& planner, const lock::Key& key, const recipe::GitSource& named,
                        const PlannedSource& planned);

}  // namespace ww::source
