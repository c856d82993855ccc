// `build --replay`: builds a past run again from its commits and pins, and holds the wheels to its bytes.
//
// A replay is no night. It publishes nothing, notifies nobody, and leaves the lock and the history alone.
#pragma once

#include "run/request.h"

namespace ww::run {

// The locks that the run saved, by recipe. One that it did not save is empty.
std::map<std::string, lock::Lock> locks_of(const report::Run& past);

// Has each source that is a git checkout give the commit that `past` built. Throws Fault::input if these are
// not that run's recipes.
void rewind_recipes(std::vector<recipe::Recipe>& recipes, const report::Run& past);

// What the replay cannot take back: an edit of a recipe, or uncommitted changes that `past` built.
std::vector<std::string> replay_warnings(const std::vector<recipe::Recipe>& recipes, const report::Run& past);

// Throws Fault::step unless the wheels among `delivered` are the past run's. Returns a line that says that
// they are, or nothing if there were none to compare.
std::optional<std::string> compare_with_past(const Replay& replay,
                                             const std::map<std::string, Digest>& delivered);

}  // namespace ww::run
