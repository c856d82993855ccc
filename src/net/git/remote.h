// Running the host's git against one remote: its environment, its credentials, and where it may connect.
#pragma once

#include "core/base/process.h"
#include "net/fetch/availability.h"
#include "net/fetch/fallback.h"
#include "net/fetch/locations.h"
#include "net/git/reader.h"
#include "net/git/refs.h"

namespace ww::git {

// Finds out why git could not fetch from a remote, from its messages, since git gives no codes.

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

// The git command, in `repository` and in no other, whatever our caller's variables say. The user's own
// configuration holds, so credential helpers, proxies and `insteadOf` work. Throws if there is no git.
ProcessSpec git_command(const fs::path& repository, const std::vector<std::string>& arguments,
                        const Cancellation& cancel);

// Makes an empty bare repository in `folder`, with SHA-1 ids and refs in files whatever the user's defaults.
void init_repository(const fs::path& folder, const Cancellation& cancel);
// git writes the URL of a fetch into FETCH_HEAD, and a URL's path may hold a token.
void remove_fetch_record(const fs::path& repository);

bool is_local_repository(const std::string& url);
// The places that may have a repository: under prefix mirrors, then `urls` themselves.
std::vector<fetch::Location> git_locations(const std::vector<std::string>& urls,
                                           const fetch::Mirrors& mirrors);

// Asks each repository that may have a commit whether it does.
std::vector<fetch::Holding> check_commit_holders(const fetch::Fetcher& fetcher,
                                                 const std::vector<std::string>& urls,
                                                 const std::string& commit, const Cancellation& cancel);

// A fetch must follow a listing, which is what finds out where the remote has moved.
class GitRemote {
 public:
  // `authorization` is the value of that header, or empty.
  GitRemote(const fetch::Fetcher& fetcher, fs::path repository, std::string url, const Cancellation& cancel,
            std::string authorization = {});

  // Lists the refs that match `pattern` as `git ls-remote` takes it, or all if that is empty. This is also
  // the quick test of a host.
  std::optional<fetch::Miss> list(const std::string& pattern, Refs& refs);
  // Also makes the repository's tags the same as the remote's.
  std::optional<fetch::Miss> fetch(const std::string& refspec);
  // Fetches that one commit, so the repository should be empty.
  std::optional<fetch::Miss> check_commit(const std::string& commit);

  // The cause of the last miss. After a success it is `absent`: whatever the caller still lacks is not there.
  Cause cause() const { return cause_; }

 private:
  std::optional<fetch::Miss> list_here(const std::string& pattern, Refs& refs);
  std::optional<fetch::Miss> follow_redirect(fetch::Miss otherwise);
  std::optional<fetch::Miss> run_fetch(const Arguments& options, const Arguments& refspecs);
  // Runs git with the URL between the two lists, and judges how it ended. `done` gets what it printed.
  std::optional<fetch::Miss> run(Arguments arguments, const Arguments& after_url, Seconds patience,
                                 CapturedProcess& done);
  void configure_http(Environment& env, const http::Url& url) const;
  std::optional<fetch::Miss> confine_to_public(Environment& env, const http::Url& url) const;

  const fetch::Fetcher& fetcher_;
  fs::path repository_;
  const std::string given_url_;
  std::string url_;            // where the given one leads
  std::string authorization_;  // for the origin of the given URL
  const Cancellation& cancel_;
  Cause cause_ = Cause::fault;
};

}  // namespace ww::git
