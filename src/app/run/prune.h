// --prune: removes the wheels that a good run has replaced, or names them in a note.
#pragma once

#include "app/run/session.h"

namespace ww::run {

// For a build that has succeeded, with these outcomes. `is_shard` if it was one of several.
void prune_old_wheels(Session& session, const engine::Outcomes& outcomes, bool is_shard);

}  // namespace ww::run
