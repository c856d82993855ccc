#include "diagnose/diagnoser.h"

#include <algorithm>
#include <array>

#include "base/escapes.h"
#include "base/text.h"
#include "diagnose/matcher.h"
#include "diagnose/printable.h"
#include "diagnose/stacks.h"

namespace ww::diagnose {
namespace {

constexpr std::size_t longest_line = 4096;
constexpr std::size_t lines_before = 2;
constexpr std::size_t lines_after = 3;
constexpr std::size_t tail_lines = 6;
constexpr std::size_t tail_lines_without_a_cause = 20;

struct Candidate {
  const Rule* rule = nullptr;
  std::uint64_t line = 0;
  std::string text;
  Excerpt context;

  int rank() const { return rule == nullptr ? 0 : rule->rank; }
};

// Holds the best cause so far, and the best of those that the build got past.
class Contest {
 public:
  bool would_take(const Rule& rule) const {
    if (fatal_ && rule.rank < rank::decisive) return false;
    return rule.rank > best_.rank() || (rule.rank == rank::exception && best_.rank() == rank::exception);
  }
  void take(Candidate candidate) { best_ = std::move(candidate); }
  void tool_gave_up() { fatal_ = best_.rank() >= rank::specific; }
  void build_moved_on() {
    if (!fatal_ && best_.rank() < rank::decisive) stage_succeeded();
  }
  void stage_succeeded() {
    if (best_.rank() == rank::user) return;
    if (best_.rank() >= rank::specific) passed_ = std::move(best_);
    best_ = {};
    fatal_ = false;
  }
  void add_context(const std::string& line) {
    for (Candidate* candidate : {&best_, &passed_}) {
      if (candidate->rule != nullptr && candidate->context.end_line() <= candidate->line + lines_after) {
        candidate->context.lines.push_back(line);
      }
    }
  }
  const Candidate& winner() const {
    return best_.rank() > rank::wrapper || passed_.rule == nullptr ? best_ : passed_;
  }

 private:
  Candidate best_;
  Candidate passed_;
  bool fatal_ = false;
};

class Scan {
 public:
  explicit Scan(const Matcher& matcher) : matcher_(matcher) {}

  void feed(std::string_view piece) {
    while (const auto parts = split_once(piece, "\n")) {
      append(parts->first);
      end_line();
      piece = parts->second;
    }
    append(piece);
  }

  Cause finish() {
    if (!line_.empty()) end_line();
    const Candidate& winner = contest_.winner();
    Cause cause{.line = last_line_, .text = last_text_, .tail = last_lines(tail_lines_without_a_cause)};
    if (winner.rule != nullptr) {
      cause = {winner.rule->kind, winner.line, winner.text, winner.rule->hint, winner.context};
      cause.tail = last_lines(winner.rank() > rank::wrapper ? tail_lines : tail_lines_without_a_cause);
    }
    cause.text = printable(cause.text);
    for (Excerpt* excerpt : {&cause.context, &cause.tail}) {
      for (std::string& line : excerpt->lines) line = printable(line);
    }
    cause.python_stack = stacks_.python();
    cause.native_stack = stacks_.native();
    return cause;
  }

 private:
  // As on a terminal, text after a carriage return replaces the line.
  void append(std::string_view part) {
    if (part.empty()) return;
    const bool ends_in_return = part.ends_with('\r');
    part = part.substr(0, part.find_last_not_of('\r') + 1);
    if (contains(part, "\r")) {
      part.remove_prefix(part.rfind('\r') + 1);
      returned_ = true;
    }
    if (returned_ && !part.empty()) line_.clear();
    line_ += part.substr(0, longest_line - line_.size());
    returned_ = ends_in_return;
  }

  void end_line() {
    std::string& line = recent_.at(++count_ % recent_.size());
    line.swap(line_);
    line_.clear();
    returned_ = false;
    if (contains(line, "\x1b")) line = without_escapes(line);
    contest_.add_context(line);
    const std::string_view text = matcher_.bare(line);
    stacks_.read(text);
    if (text.empty()) return;
    last_line_ = count_;
    last_text_ = text;
    if (const Rule* heading = std::exchange(heading_, nullptr)) offer(*heading, text);
    if (const Rule* rule = matcher_.match(text)) apply(*rule, text);
  }

  void apply(const Rule& rule, std::string_view text) {
    if (rule.role == Role::captured || rule.role == Role::section) captured_ = rule.role == Role::captured;
    if (captured_ && rule.rank != rank::user) return;
    if (rule.role == Role::cause || rule.role == Role::wrapper) offer(rule, text);
    if (rule.role == Role::heading) heading_ = &rule;
    if (rule.role == Role::wrapper) contest_.tool_gave_up();
    if (rule.role == Role::moved_on) contest_.build_moved_on();
    if (rule.role == Role::succeeded) contest_.stage_succeeded();
  }

  void offer(const Rule& rule, std::string_view text) {
    if (contest_.would_take(rule))
      contest_.take({&rule, count_, std::string(text), last_lines(lines_before + 1)});
  }

  Excerpt last_lines(std::uint64_t wanted) const {
    Excerpt excerpt{.first_line = count_ - std::min(wanted, count_) + 1};
    for (std::uint64_t number = excerpt.first_line; number <= count_; ++number) {
      excerpt.lines.push_back(recent_.at(number % recent_.size()));
    }
    return excerpt;
  }

  const Matcher& matcher_;
  std::string line_;  // still being read
  bool returned_ = false;
  std::uint64_t count_ = 0;
  std::array<std::string, tail_lines_without_a_cause> recent_;
  std::uint64_t last_line_ = 0;  // that is not blank
  std::string last_text_;
  const Rule* heading_ = nullptr;
  bool captured_ = false;
  Contest contest_;
  StackReader stacks_;
};

}  // namespace

Diagnoser::Diagnoser(Rules user_rules) : matcher_(std::make_unique<Matcher>(std::move(user_rules))) {}

Diagnoser::~Diagnoser() = default;

Cause Diagnoser::read(File& log) const {
  Scan scan(*matcher_);
  log.read_into([&](std::string_view piece) { scan.feed(piece); });
  return scan.finish();
}

Cause Diagnoser::read(std::string_view log) const {
  Scan scan(*matcher_);
  scan.feed(log);
  return scan.finish();
}

}  // namespace ww::diagnose
