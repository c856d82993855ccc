// Answers one attempt's plain requests for URLs from their pins, and has new ones learned.
#pragma once

#include "exec/downloads/cookies.h"
#include "exec/downloads/recording.h"
#include "exec/downloads/upstream.h"

namespace ww::downloads {

// answer() is safe from several threads.
class Files {
 public:
  explicit Files(Recording& recording) : recording_(recording) {}

  proxy::Reply answer(const proxy::IncomingRequest& request, const Cancellation& cancel);

  // Where a redirect's page is lost, a digest stands in for its query, and its body is empty. That does for a
  // script that follows it, and so this fails the step if it has ended without doing so.
  void check_incomplete_redirects() const;
  // Whether a package manager asked for a package that its server does not have.
  bool missed_package() const { return missed_package_; }
  // The URLs of the package managers' indexes that it asked for, if one of them is no longer what is pinned.
  std::set<std::string> replaced_indexes(const Cancellation& cancel) const;

 private:
  // A redirect that the script was given.
  struct Redirect {
    std::string identity;  // of the URL that it leads to
    bool hides_query = false;
    int times_incomplete = 0;  // how often it was given with a dummy query, or without its body
    int times_followed = 0;
    Trail trail;
  };

  Trail trail_of(const proxy::IncomingRequest& request);
  lock::Entry pin(const Trail& trail, bool& is_new, const Cancellation& cancel);
  lock::Entry learn(const Trail& trail, bool& is_sound, const Cancellation& cancel);
  [[noreturn]] void throw_fault(const Trail& trail, const fetch::Shortfall& shortfall) const;
  bool honours_range(const Trail& trail, const lock::PinnedResponse& pinned, const std::string& range,
                     const Cancellation& cancel);
  Trail for_server(const Trail& trail, const Cancellation& cancel);
  Trail trail_to_fetch(Trail trail, const Digest& pinned, const Cancellation& cancel);
  proxy::Reply head_of(const lock::PinnedResponse& pinned) const;
  std::string links_of(const Trail& trail, const lock::PinnedResponse& pinned, const Cancellation& cancel);
  proxy::Reply serve_file(const Trail& trail, const lock::PinnedResponse& pinned, http::Headers asked,
                          const Cancellation& cancel);
  proxy::Reply serve_page(const proxy::IncomingRequest& request, const Trail& trail,
                          const lock::PinnedResponse& pinned, const Cancellation& cancel);

  Recording& recording_;
  CookieJar cookies_;
  std::mutex mutex_;
  std::map<std::string, Redirect> redirects_;  // by where they lead, decoded, since clients respell a URL
  std::map<Digest, Trail> indexes_;
  std::atomic<bool> missed_package_ = false;
};

}  // namespace ww::downloads
