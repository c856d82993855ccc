// Finds out why git could not fetch from a remote, from its messages, since git gives no codes.
#pragma once

#include "core/base/process.h"
#include "net/fetch/fallback.h"

namespace ww::git {

enum class Cause : std::uint8_t {
  fault,        // anything that says nothing of what the place holds
  absent,       // the place answered that it has no such repository or object
  no_folder,    // a local path is no repository, as when its disk is not mounted
  needs_login,  // HTTP 401
  redirect,     // one that git was not allowed to follow
};

struct Failure {
  fetch::Miss miss;
  Cause cause = Cause::fault;
};

Failure read_failure(const CapturedProcess& failed);
// Throws Fault::surroundings if that is what git complains of.
void throw_if_disk_is_full(std::string_view complaint, const fs::path& repository);

// No place gave what was asked for. The cause is `absent` only if all that were asked said so, and
// `needs_login` only for the repository's own URL.
struct Unavailable : Error {
  Unavailable(Cause why, std::string message, std::string hint)
      : Error(Fault::unreachable, std::move(message), std::move(hint)), cause(why) {}
  Cause cause;
};

}  // namespace ww::git
