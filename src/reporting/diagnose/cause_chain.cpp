#include "reporting/diagnose/cause_chain.h"

#include "core/base/text.h"
#include "reporting/diagnose/matcher.h"

namespace ww::diagnose {
namespace {

constexpr std::string_view link_start = "Caused by:";
constexpr std::size_t longest_part = 400;
constexpr std::size_t most_parts = 4;

// Rust's anyhow numbers the reasons if there are several: "0: reason".
std::optional<std::string_view> without_number(std::string_view text) {
  const auto parts = split_once(text, ": ");
  return parts && parse_unsigned(parts->first) ? std::optional(parts->second) : std::nullopt;
}

bool is_java_frame(std::string_view text) {
  return (text.starts_with("at ") && contains(text, "(")) || text.starts_with("... ");
}

bool tells_of_error(std::string_view text) {
  static const RE2 error(R"((?i)error|fatal|fail|^Exception in thread)", pattern_options());
  return RE2::PartialMatch({text.data(), text.size()}, error);
}

// A warning may go on for a second line: a sentence of cargo's, or the exception that Java logs with it.
bool is_warning(const std::string& head, const std::string& before) {
  static const RE2 warning(R"(^(\S+ )?\[?(?:[Ww]arning:|WARN(?:ING)?\b))", pattern_options());
  return RE2::PartialMatch(head, warning) || (RE2::PartialMatch(before, warning) && !tells_of_error(head));
}

}  // namespace

std::optional<std::string_view> CauseChain::read(std::uint64_t line, std::string_view text,
                                                 std::size_t column) {
  const Expected expected = std::exchange(expected_, Expected::anything);
  if (text.starts_with(link_start)) {
    if (!column_ && !parts_.empty()) explains_warning_ = is_warning(parts_.front(), before_head_);
    column_ = column;
    if (text != link_start) return add(trim(text.substr(link_start.size())));
    expected_ = Expected::reason;
    return std::nullopt;
  }
  if (const auto reason = expected == Expected::anything ? std::nullopt : without_number(text)) {
    expected_ = Expected::numbered_reason;
    return add(*reason);
  }
  if (expected == Expected::reason) return add(text);
  const bool is_within = column_ && column > *column_ && !(explains_warning_ && tells_of_error(text));
  if (is_java_frame(text) || is_within) {
    expected_ = expected;
    return std::nullopt;
  }
  column_.reset();
  explains_warning_ = false;
  const bool follows_head = parts_.size() == 1 && line == head_line_ + 1;
  head_line_ = line;
  parts_.resize(1);
  before_head_.swap(parts_.front());
  if (!follows_head) before_head_.clear();
  parts_.front() = text.substr(0, longest_part);
  return std::nullopt;
}

std::string_view CauseChain::add(std::string_view reason) {
  // A reason often ends with the next one.
  if (parts_.empty() || !parts_.back().ends_with(reason)) parts_.emplace_back(reason.substr(0, longest_part));
  if (parts_.size() > most_parts) parts_.pop_front();
  return reason;
}

std::string CauseChain::text() const {
  return join({parts_.begin(), parts_.end()}, ": ");
}

const Rule& rule_for_reason(std::string_view reason, const Rule* matched) {
  // Such a reason only says that another program failed, whose own words stand before or after the chain.
  static const RE2 names_child(
      R"((?i)exit (status|code)|exited with|^--- std(err|out)$|^cargo metadata failed)"
      R"(|build backend (failed|returned)|^failed to fetch wheel)",
      pattern_options());
  static const Rule summary{.kind = "unknown", .rank = rank::wrapper};
  // As with Python's exceptions, the last is the one that counts.
  static const Rule plain{.kind = "unknown", .rank = rank::exception};
  const bool is_cause =
      matched != nullptr &&
      (matched->role == Role::cause || matched->role == Role::wrapper || matched->role == Role::consequence);
  if (is_cause && (matched->rank >= rank::specific || matched->rank == rank::wrapper)) return *matched;
  return RE2::PartialMatch({reason.data(), reason.size()}, names_child) ? summary : plain;
}

}  // namespace ww::diagnose
