#include "core/base/file_lock.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <cerrno>

#include "core/base/error.h"

namespace ww {

std::optional<FileLock> FileLock::try_acquire(const fs::path& path, Mode mode) {
  File file(path, O_RDWR | O_CREAT);
  if (::flock(file.fd(), (mode == Mode::shared ? LOCK_SH : LOCK_EX) | LOCK_NB) == 0) {
    return FileLock(std::move(file));
  }
  if (errno != EWOULDBLOCK && errno != EINTR) throw_errno("lock", path.native());
  return std::nullopt;
}

FileLock FileLock::acquire(const fs::path& path, Mode mode, const Cancellation& cancel) {
  // Polls, because a blocking flock() cannot be cancelled.
  for (Seconds pause{0.001};; pause = std::min(pause * 2, Seconds{0.05})) {
    if (std::optional<FileLock> lock = try_acquire(path, mode)) return std::move(*lock);
    cancel.wait_for(pause);
    cancel.check();
  }
}

}  // namespace ww
