// Does the work of `build`, `verify` and `shell` in a session.
#pragma once

#include "app/run/session.h"
#include "steps/plan/shards.h"

namespace ww::run {

// Runs every step, or one shard's share of them. If all goes well, it prunes, or checks a replay.
void build(Session& session, const std::optional<plan::Shard>& shard);

// Returns a line for each product that came out the same, and throws if any did not.
std::string build_twice(Session& session);

struct PreparedStep {
  engine::Step step;
  engine::Manifest manifest;
};

// Makes the inputs of the step so named. Nothing if one of them fails.
std::optional<PreparedStep> prepare_shell(Session& session, const std::string& name);
// Returns the shell's exit code.
int open_shell(Session& session, const PreparedStep& prepared, const std::optional<std::string>& command);

// --prune: removes the wheels that a good run has replaced, or names them in a note.
// For a build that has succeeded, with these outcomes. `is_shard` if it was one of several.
void prune_old_wheels(Session& session, const engine::Outcomes& outcomes, bool is_shard);

}  // namespace ww::run
