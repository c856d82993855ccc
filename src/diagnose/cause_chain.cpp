#include "diagnose/cause_chain.h"

#include "base/text.h"
#include "diagnose/matcher.h"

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

}  // namespace

std::optional<std::string_view> CauseChain::read(std::uint64_t line, std::string_view text,
                                                 std::size_t column) {
  const Expected expected = std::exchange(expected_, Expected::anything);
  if (text.starts_with(link_start)) {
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
  if (column_ && column > *column_) {
    expected_ = expected;
    return std::nullopt;
  }
  column_.reset();
  head_line_ = line;
  parts_.resize(1);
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
