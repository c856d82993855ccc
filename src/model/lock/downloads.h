// The pins of what scripts download for themselves, which are learned while steps run and not by queries.
//
// Each thing has one entry, shared by the recipe's steps, and seldom changed. Each step has one more that
// lists the things it asked for. So a step's key holds its own pins alone, and one step's news rebuilds no
// other.
#pragma once

#include <mutex>
#include <set>

#include "model/lock/lock.h"

namespace ww::lock {

// A definite "not found", so that a tool's own fallback takes the same path again.
struct PinnedRefusal {
  static bool is(const Entry& entry);
};

// What a server answered to a request for a URL: a file, a redirect, a challenge to log in, or "not found".
struct PinnedResponse {
  // The request: "GET", then the headers that count. If it is empty, the pin has only the bytes, and answers
  // any request for its URL.
  std::vector<std::string> asked;
  int status = 200;
  std::map<std::string, std::string> headers;
  std::optional<PinnedFile> file;
  // What else came with an answer that is no file. It differs from one time to the next and may hold a
  // signature, so only caches and mirrors keep it. See exec/downloads/upstream.h.
  std::optional<Digest> page;
  std::string leads_to;                   // for a redirect whose Location is in the page: that URL's identity
  std::vector<std::string> reached_from;  // the URLs that redirected here, nearest first
  std::vector<std::string>
      secret_places;  // where the file repeats a secret; see exec/downloads/secret_mask.h

  bool is_redirect() const { return status / 100 == 3; }
  bool is_challenge() const { return status == 401; }
  // A web page may be a server's way to ask for a login, or to say that it is down.
  bool is_web_page() const;

  // The HTTP status of an entry of any kind, or 0 if what the entry gives is no status.
  static int status_of(const Entry& entry);
  static PinnedResponse from(const Entry& entry);
  Entry entry() const;
};

// One recipe's. Safe from several threads.
class DownloadPins {
 public:
  // Takes what is its own from `lock`. `learn` is whether this run has --learn.
  explicit DownloadPins(const Lock& lock = {}, bool learn = false);

  // Whether --learn was given, in this run or an earlier one.
  bool learns() const { return learns_; }
  static bool says_to_learn(const Lock& lock);
  // Whether --learn was given in this run.
  bool may_renew_indexes() const { return may_renew_indexes_; }

  // What a step asked for. Nothing if it has never succeeded. `step` is its name in the graph.
  std::optional<Lock> of_step(const std::string& step);
  // The entries of requirements, as they were before the run.
  const Lock& earlier_requirements() const { return requirements_; }
  std::optional<Entry> find(const Key& key) const;

  void add(const Key& key, const Entry& entry);
  // For an answer that may prove to be part of a fault. Other steps find it, so that all see the same, but it
  // enters the lock only once it is added.
  void propose(const Key& key, const Entry& entry);
  // Returns whether it was only proposed.
  bool withdraw(const Key& key);
  void add_to_step(const std::string& step, const Lock& pins);
  // These become all the step's pins, and displace the entries of their keys.
  void renew_step(const std::string& step, const Lock& pins);
  // By step, the Key::name() of each pin that it no longer asks for.
  void drop(const std::map<std::string, std::vector<std::string>>& unused);

  // The entries of the steps that of_step() was asked about, and all new ones.
  Lock used() const;
  // Also those that the run has not come to.
  Lock all() const;

 private:
  bool learns_;
  bool may_renew_indexes_;
  mutable std::mutex mutex_;
  Lock all_;
  Lock requirements_;
  std::set<Key> used_;
  std::set<Key> proposed_;
};

// The part of `lock` that says what scripts got for URLs, with the lists of their steps and what --learn
// allowed. It has their clones, but no "not found". Its packages are on no step's list, so a step chooses
// afresh, and gets the same bytes if it chooses the same file.
Lock scripts_url_pins(const Lock& lock);

}  // namespace ww::lock
