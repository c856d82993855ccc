// `git clone` and its kin: tells git's requests from others, and passes each to its PinnedRepository.
#pragma once

#include "exec/downloads/pinned_repository.h"

namespace ww::downloads {

class Repositories {
 public:
  explicit Repositories(Recording& recording) : recording_(recording) {}

  // Nothing if the request is not git's.
  std::optional<proxy::Reply> answer(const proxy::Request& request, const Cancellation& cancel);
  // Call it once the script has ended.
  void conclude();

 private:
  Recording& recording_;
  std::mutex mutex_;
  std::map<std::string, PinnedRepository> by_url_;
};

}  // namespace ww::downloads
