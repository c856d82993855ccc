#include "core/base/open_watch.h"

#include <sys/inotify.h>
#include <unistd.h>

#include <array>
#include <cstring>

#include "core/base/error.h"

namespace ww {

OpenWatch::OpenWatch(const fs::path& folder) : watch_(::inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {
  if (watch_ && ::inotify_add_watch(watch_.get(), folder.c_str(), IN_OPEN | IN_MODIFY) >= 0) return;
  const std::string reason = std::strerror(errno);  // NOLINT(concurrency-mt-unsafe)
  throw Error(Fault::surroundings, "cannot watch " + folder.native() + ": " + reason,
              "raise fs.inotify.max_user_instances or max_user_watches with sysctl");
}

OpenWatch::Opened OpenWatch::take_opened() const {
  Opened opened;
  std::array<char, 65536> events{};
  for (ssize_t size = 0; (size = ::read(watch_.get(), events.data(), events.size())) > 0;) {
    inotify_event event{};
    for (std::size_t at = 0; at < static_cast<std::size_t>(size); at += sizeof event + event.len) {
      std::memcpy(&event, &events.at(at), sizeof event);
      if (event.len > 0)
        ((event.mask & IN_MODIFY) != 0 ? opened.written : opened.all).emplace(&events.at(at + sizeof event));
    }
  }
  return opened;
}

}  // namespace ww
