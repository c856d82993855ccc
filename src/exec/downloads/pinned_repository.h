// A PinnedRepository serves one git repository to a step's script. The lock pins the names that the script is
// shown, with their ids, and the host's git serves those, so any depth, filter and version of the protocol
// works. Only the objects that the script fetches must still be there to be had.
#pragma once

#include "exec/downloads/recording.h"
#include "net/git/packs.h"
#include "net/git/refs.h"
#include "net/git/repository.h"

namespace ww::downloads {

// The pack of the entry for a repository or for commits, to be fetched from `url`. Other entries have none,
// nor have refs other than branches and tags.
std::optional<git::Pack> pack_of(const fetch::Fetcher& fetcher, const lock::Key& name,
                                 const lock::Entry& entry, const std::optional<std::string>& url,
                                 const std::string& authorization = {});
// Whether the entry has a pack that neither the cache nor a mirror holds, and that takes its script's login
// or secret to fetch.
bool only_script_can_clone(const fetch::Fetcher& fetcher, const lock::Key& name, const lock::Entry& entry,
                           const Cancellation& cancel);

// For one thread at a time, but for the bodies of its replies.
class PinnedRepository {
 public:
  PinnedRepository(Recording& recording, std::string url, const Cancellation& cancel);

  // One exchange of git's protocol. Without a `body`, the greeting. `authorization` may be empty.
  proxy::Reply answer(const std::optional<std::string>& body, bool version_2,
                      const std::string& authorization, const Cancellation& cancel);
  // Throws if a login kept the script from something that the lock pins.
  void conclude();

 private:
  using LookUp = std::function<lock::Entry(const fetch::Observer&)>;

  struct Challenge {
    std::string reason;
    bool is_for_a_pin = false;  // so the step cannot do without
  };

  lock::Key name_of(const std::string& pattern = {}) const;
  bool is_offered(const std::string& pattern) const;
  git::GitRepository upstream(const fetch::Observer& observer, const Cancellation& cancel) const;
  void ask_places(const std::string& subject, bool is_for_a_pin,
                  const std::function<void(const fetch::Observer&)>& action);
  lock::Entry learn(const lock::Key& name, const LookUp& look_up, const Cancellation& cancel);
  lock::Entry pin(const lock::Key& name, const LookUp& look_up, const Cancellation& cancel);
  Error gone_error(const std::set<std::string>& ids) const;

  bool open(const Cancellation& cancel);
  void omit_gone_refs();
  void show(const git::Refs& refs);
  void show_other_refs(const std::string& pattern, const Cancellation& cancel);
  void greet_old_client(const Cancellation& cancel);
  git::Refs todays_other_refs(const Cancellation& cancel);
  void pin_unasked_refs(const std::set<std::string>& wanted_ids, const Cancellation& cancel);
  void pin_all_unasked_refs(const Cancellation& cancel);
  void provide(const std::set<std::string>& wanted_ids, const Cancellation& cancel);

  Recording& recording_;
  git::Origin origin_;
  std::string identity_;
  git::ScratchRepository served_;
  bool is_open_ = false;
  // An entry with no `asked` says nothing of other refs, or of what its tags lead to.
  bool is_bare_ = false;
  git::Refs shown_;
  std::set<std::string> gone_;  // the ids among those that no place has any more
  // The other refs of today. A client of the old protocol is shown them unasked, before they are pinned.
  std::optional<git::Refs> unasked_;
  bool has_idle_greeting_ = false;                     // no fetch has followed the last one that showed those
  std::map<std::string, Challenge> unmet_challenges_;  // by subject
};

}  // namespace ww::downloads
