// A bare repository that lasts in the cache, so that tomorrow's run fetches only what is new.
#pragma once

#include "core/base/process.h"
#include "net/fetch/fallback.h"
#include "net/git/reader.h"
#include "net/git/refs.h"

namespace ww::git {

class GitRemote;

// Other threads and runs wait for as long as this object lives.
class GitRepository : public Reader {
 public:
  // `urls` all lead to the same project. Prefix mirrors are tried before them. `authorization` is the value
  // of that header for the first.
  GitRepository(const fetch::Fetcher& fetcher, std::vector<std::string> urls, const fetch::Observer& observer,
                const Cancellation& cancel, std::string authorization = {});

  // These five throw Unavailable (git/remote.h), listing every location with its reason.
  // The commit that a branch, tag or commit id means now, fetched with its history and the tags.
  std::string resolve(const std::string& ref);
  // Fetches the commit unless it is here.
  void require(const std::string& commit);
  // Fetches every branch and tag, and lists them with HEAD and the text of the tags most likely to move.
  Refs fetch_all();
  // Fetches as many of them as it can before it throws.
  void fetch_objects(const std::set<std::string>& ids);
  // As other_refs_matching() picks them. It fetches nothing.
  Refs list_other_refs(const std::string& pattern);

  const fs::path& folder() const { return folder_; }
  // Calls fail() if it has one of these objects without all that this leads to.
  void check_for_damage(std::set<std::string> ids) const;

  std::int64_t commit_time(const std::string& commit) const;
  // "v1.2-3-g0123abcde", from the nearest tag with a digit in it; "0.0" stands in if there is none. Unlike
  // git's own, it is the same in every clone.
  std::string describe(const std::string& commit) const;
  // The start of its message, in printable ASCII, since a commit may be in any encoding.
  std::string subject(const std::string& commit) const;
  // Whether a location failed before one answered.
  bool rescued() const { return rescued_; }

  // A failure to read means damage: the repository is dropped, and Fault::damaged_cache is thrown.
  [[noreturn]] void fail(std::string_view complaint) const override;

 private:
  ProcessSpec command(const Arguments& arguments) const override;
  void prepare() const;
  std::optional<std::string> commit_named(const std::string& name) const;
  void try_places(const std::string& what,
                  const std::function<std::optional<fetch::Miss>(GitRemote&)>& attempt);
  Refs tag_texts() const;
  std::string fetch(const std::string& ref);
  std::optional<fetch::Miss> fetch_from(GitRemote& remote, const std::string& ref, std::string& commit) const;

  const fetch::Fetcher& fetcher_;
  std::vector<std::string> urls_;
  std::string authorization_;
  const fetch::Observer& observer_;
  const Cancellation& cancel_;
  fs::path folder_;
  FileLock lock_;
  bool rescued_ = false;
};

// "demo" for "https://example.org/team/demo.git".
std::string repository_name(const std::string& url);

}  // namespace ww::git
