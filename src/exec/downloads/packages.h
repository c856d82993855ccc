// Serves the package index that pip and uv see in a step. That index stands for the user's own, which is why
// a lock names no index.
//
// The first time, a project's page lists all that the user's index has, and the files that the step takes are
// pinned. From then on it lists only those.
#pragma once

#include "exec/downloads/recording.h"

namespace ww::downloads {

// Brings a pinned package into the store: from the cache, a mirror or else the index.
fetch::Fetched fetch_pinned_package(const World& world, const engine::StepContext& context,
                                    const lock::PinnedFile& file, const fetch::Observer& observer);

class Packages {
 public:
  // The projects in `reopened` are listed whole although they are pinned.
  Packages(Recording& recording, std::set<std::string> reopened)
      : recording_(recording), reopened_(std::move(reopened)) {}

  // Nothing if the request is for another host.
  std::optional<proxy::Reply> answer(const proxy::IncomingRequest& request, const Cancellation& cancel);

  // The projects of which the step was shown only what is pinned.
  const std::set<std::string>& shown_from_pins() const { return shown_from_pins_; }
  // Those of them whose page it read without taking a pinned file, unlike when they were pinned.
  std::set<std::string> untaken() const;
  // Pins the reading of a page without taking a file, so that a replay can tell such a request from a new
  // one.
  void pin_idle_requests();

 private:
  struct Requests {
    int pages = 0;
    int files = 0;
  };

  std::vector<ListedFile> list(const std::string& project, const Cancellation& cancel);
  std::vector<ListedFile> pinned_files(const std::string& project) const;
  proxy::Reply page(const std::string& project, const proxy::IncomingRequest& request,
                    const Cancellation& cancel);
  lock::PinnedFile download(const std::string& project, const ListedFile& listed,
                            const engine::StepContext& context);
  proxy::Reply file(const std::string& project, const std::string& name, const Cancellation& cancel);

  Recording& recording_;
  const std::set<std::string> reopened_;
  std::mutex mutex_;
  std::map<std::string, std::vector<ListedFile>> listed_;
  std::set<std::string> shown_from_pins_;
  std::map<std::string, Requests> requests_;
};

}  // namespace ww::downloads
