// Checks that the local files which a replay cannot take from a commit are still those of the past run.
#pragma once

#include <map>
#include <string>

#include "app/run/session.h"

namespace ww::run {

// The digest of each of the recipe's patches, for RecipeRecord::pins.
std::map<std::string, std::string> patch_digests(const recipe::Recipe& recipe);

// Takes the plan's snapshots. Throws Fault::input if one of them, or a patch, is not what `past` had.
void require_local_inputs_of(const report::Run& past, Session& session);

}  // namespace ww::run
