// `build --replay`: builds a past run again from its commits and pins, and holds the wheels to its bytes.
//
// A replay publishes nothing, notifies nobody, and leaves the lock and the history alone.
#pragma once

#include <map>
#include <string>

#include "app/run/request.h"
#include "app/run/session.h"

namespace ww::run {

// The lock that the run saved for a recipe. One that it did not save is empty.
lock::Lock lock_of(const report::Run& past, const std::string& recipe);
std::map<std::string, lock::Lock> locks_of(const report::Run& past);

// For a request with a replay. Has each source that is a git checkout give the commit that the past run
// built, and skips the steps that could publish. Throws Fault::input if these are not that run's recipes, or
// if the commit lacks a part of what was built.
void rewind_recipes(std::vector<recipe::Recipe>& recipes, const Request& request);

// For a lock's entry that a replay is about to ask the world for. Throws Fault::input if `past` had pinned
// it, since then the question has changed.
void refuse_other_pin(const report::Run& past, const std::string& recipe, const lock::Key& entry);

// What the replay cannot take back or repeat: an edit of a recipe, uncommitted changes that the past run
// built, or a step with the network.
engine::Findings replay_warnings(const std::vector<recipe::Recipe>& recipes, const Request& request);

// The entries that a replay has `used` and that `past` had not pinned, as when it failed before it came to
// them.
std::vector<std::string> fresh_pins(const report::Run& past, const std::string& recipe,
                                    const lock::Lock& used);

// Throws Fault::step unless the wheels among `delivered` are the past run's. Returns a line that says that
// they are, or nothing if there were none to compare.
std::optional<std::string> compare_with_past(const Replay& replay,
                                             const std::map<std::string, Digest>& delivered);

// Checks that the local files which a replay cannot take from a commit are still those of the past run.

// The digest of each of the recipe's patches, for RecipeRecord::pins.
std::map<std::string, std::string> patch_digests(const recipe::Recipe& recipe);

// Takes the plan's snapshots. Throws Fault::input if one of them, or a patch, is not what `past` had.
void require_local_inputs_of(const report::Run& past, Session& session);

}  // namespace ww::run
