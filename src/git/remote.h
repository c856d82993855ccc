// Running the host's git against one remote: its environment, its credentials, and why it failed.
#pragma once

#include "base/process.h"
#include "fetch/availability.h"
#include "fetch/fallback.h"
#include "fetch/locations.h"

namespace ww::git {

// The git command, in `repository` and in no other, whatever our caller's variables say. The user's own
// configuration holds, so credential helpers, proxies and `insteadOf` work. Throws if there is no git.
ProcessSpec git_command(const fs::path& repository, const std::vector<std::string>& arguments,
                        const Cancellation& cancel);

// Makes an empty bare repository in `folder`.
void init_repository(const fs::path& folder, const Cancellation& cancel);

bool is_local_repository(const std::string& url);
// The places that may have a repository: under prefix mirrors, then `urls` themselves.
std::vector<fetch::Location> git_locations(const std::vector<std::string>& urls,
                                           const fetch::Mirrors& mirrors);

// Asks each repository that may have a commit whether it does.
std::vector<fetch::Holding> check_commit_holders(const fetch::Fetcher& fetcher,
                                                 const std::vector<std::string>& urls,
                                                 const std::string& commit, const Cancellation& cancel);

class GitRemote {
 public:
  GitRemote(const fetch::Fetcher& fetcher, fs::path repository, std::string url, const Cancellation& cancel)
      : fetcher_(fetcher), repository_(std::move(repository)), url_(std::move(url)), cancel_(cancel) {}

  // Sets `found` to whether a branch or tag matches `ref`. This is also the quick test of a host.
  std::optional<fetch::Miss> look_for(const std::string& ref, bool& found) const;
  // Sets `head` to the full name of the default branch, or else to an id. It stays empty if there is none.
  std::optional<fetch::Miss> find_head(std::string& head) const;
  // Also makes the repository's tags the same as the remote's.
  std::optional<fetch::Miss> fetch(const std::string& refspec) const;

  // Fetches that one commit, so the repository should be empty.
  std::optional<fetch::Miss> check_commit(const std::string& commit) const;

 private:
  std::optional<fetch::Miss> list(std::vector<std::string> arguments, const std::string& ref,
                                  std::string& lines) const;
  CapturedProcess run(std::vector<std::string> arguments, const std::vector<std::string>& after_url,
                      Seconds patience) const;
  fetch::Miss explain(const CapturedProcess& failed) const;

  const fetch::Fetcher& fetcher_;
  fs::path repository_;
  std::string url_;
  const Cancellation& cancel_;
};

}  // namespace ww::git
