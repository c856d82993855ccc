// Follows the "Caused by" lines with which cargo, maturin, uv and Java give the reasons for an error.
#pragma once

#include <deque>
#include <optional>

#include "reporting/diagnose/rules.h"

namespace ww::diagnose {

class CauseChain {
 public:
  // Takes each line that is not blank, with the column at which its text starts. Returns the reason that the
  // line gives, if it is a link of a chain.
  std::optional<std::string_view> read(std::uint64_t line, std::string_view text, std::size_t column);

  // The line of the error that the chain explains.
  std::uint64_t head_line() const { return head_line_; }
  // Whether that is only a warning, whose reasons explain no failure.
  bool explains_warning() const { return explains_warning_; }
  // That error and its reasons so far. A long chain loses its start.
  std::string text() const;

 private:
  std::string_view add(std::string_view reason);

  enum class Expected : std::uint8_t { anything, reason, numbered_reason };

  std::uint64_t head_line_ = 0;
  std::string before_head_;  // the line right above it
  bool explains_warning_ = false;
  std::deque<std::string> parts_;
  std::optional<std::size_t> column_;  // of the last "Caused by"; lines further right belong to its reason
  Expected expected_ = Expected::anything;
};

// The rule for a reason. `matched` is the one that fits its text, or null.
const Rule& rule_for_reason(std::string_view reason, const Rule* matched);

}  // namespace ww::diagnose
