// Locks between processes and threads. The kernel drops them when their holder dies, so none is ever stale.
#pragma once

#include <optional>

#include "core/base/cancellation.h"
#include "core/base/file.h"

namespace ww {

class FileLock {
 public:
  enum class Mode : std::uint8_t { shared, exclusive };

  // Both create the file if needed.
  static std::optional<FileLock> try_acquire(const fs::path& path, Mode mode);
  static FileLock acquire(const fs::path& path, Mode mode, const Cancellation& cancel);

 private:
  explicit FileLock(File file) : file_(std::move(file)) {}

  File file_;
};

}  // namespace ww
