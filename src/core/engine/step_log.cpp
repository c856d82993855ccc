#include "core/engine/step_log.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/folder.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/engine/events.h"

namespace ww::engine {

std::string log_file_name(const std::string& step) {
  return replace_all(step, "/", ".") + ".log";
}

void StepLog::write(std::string_view piece) {
  const std::scoped_lock guard(mutex_);
  append(mask_.feed(piece));
}

void StepLog::append(std::string_view piece) {
  if (piece.empty()) return;
  if (copy_) copy_(piece);
  if (!file_) {
    make_folders(path_.parent_path());
    file_ = File::for_writing(path_);
  }
  const std::string_view head = piece.substr(0, limits_.head - std::min<std::uint64_t>(seen_, limits_.head));
  file_->write(head);
  seen_ += piece.size();
  tail_ += piece.substr(head.size());
  if (tail_.size() > 2 * limits_.tail) tail_.erase(0, tail_.size() - limits_.tail);
}

void StepLog::finish() {
  const std::scoped_lock guard(mutex_);
  append(mask_.finish());
  if (!file_) return;
  if (seen_ > limits_.head + limits_.tail) {
    tail_.erase(0, tail_.size() - limits_.tail);
    file_->write(fmt::format("\n{}this log is too long; {} were cut here]\n", own_line_mark,
                             format_size(seen_ - limits_.head - limits_.tail)));
  }
  file_->write(std::exchange(tail_, {}));
}

}  // namespace ww::engine
