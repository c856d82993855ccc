// Pins and fetches, for `lock` and `fetch`, the downloads of steps with `network: pinned`.
#pragma once

#include "app/run/session.h"

namespace ww::run {

// For `lock`. Only a script knows what it asks for, so these steps run unless they are cached. Pins that they
// no longer ask for are dropped. Returns whether all succeeded.
bool pin_downloads(Session& session);

// Resolves the plan, and brings all that it pins into the cache. A step runs only if its downloads are
// unknown.
void fetch_inputs(Session& session);

}  // namespace ww::run
