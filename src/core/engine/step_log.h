// A step's log file: made on the first write, with secrets masked and its size bounded.
#pragma once

#include <mutex>
#include <optional>
#include <string>

#include "core/base/file.h"
#include "core/engine/secret_mask.h"

namespace ww::engine {

struct LogLimits {
  std::size_t head = std::size_t{64} << 20U;
  std::size_t tail = std::size_t{4} << 20U;  // kept of what comes after the head
};

// "demo.cp312.build.log".
std::string log_file_name(const std::string& step);

class StepLog {
 public:
  StepLog(fs::path path, SecretMask mask, LogLimits limits = {})
      : path_(std::move(path)), mask_(std::move(mask)), limits_(limits) {}

  // From now on `sink` also gets all that is written, masked.
  void copy_to(ByteSink sink) { copy_ = std::move(sink); }
  // Safe from several threads.
  void write(std::string_view piece);
  void finish();
  // Empty if nothing was written.
  std::string path() const { return file_ ? path_.native() : ""; }

 private:
  void append(std::string_view piece);

  fs::path path_;
  SecretMask mask_;
  LogLimits limits_;
  ByteSink copy_;
  std::mutex mutex_;
  std::optional<File> file_;
  std::uint64_t seen_ = 0;
  std::string tail_;
};

}  // namespace ww::engine
