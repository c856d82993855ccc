#include "reporting/diagnose/diagnoser.h"

#include <algorithm>
#include <array>

#include "core/base/escapes.h"
#include "core/base/text.h"
#include "reporting/diagnose/cause.h"
#include "reporting/diagnose/cause_chain.h"
#include "reporting/diagnose/matcher.h"
#include "reporting/diagnose/printable.h"
#include "reporting/diagnose/stacks.h"

namespace ww::diagnose {
namespace {

constexpr std::size_t longest_line = 4096;
constexpr std::size_t longest_usual_line = 1024;
// A mail client may have put a whole log on one line.
constexpr std::size_t longest_joined_line = 1U << 20U;
constexpr std::size_t longest_sentence = 400;
constexpr std::size_t lines_of_notes = 8;
constexpr std::size_t lines_before = 2;
constexpr std::size_t lines_after = 3;
constexpr std::size_t tail_lines = 6;
constexpr std::size_t tail_lines_without_a_cause = 20;

struct Candidate {
  const Rule* rule = nullptr;
  std::uint64_t line = 0;
  std::string text;
  Excerpt context;
  std::string notes;           // the lines after it
  bool goes_on = false;        // `text` continues on the next line
  std::uint64_t explains = 0;  // if it is a link of a chain of causes, the line of the chain's head

  int rank() const { return rule == nullptr ? 0 : rule->rank; }
};

bool is_unfinished(const std::string& sentence) {
  return !sentence.ends_with('.') && !sentence.ends_with('!') && sentence.size() < longest_sentence;
}

// Splits a line that holds a whole log before each word with which a tool begins one.
std::vector<std::string_view> split_joined(std::string_view line) {
  static const RE2 start(
      R"( (\S+:\d+(?::\d+)?: (?:fatal )?(?:error: )?|(?:ERROR|FAILED|INFO|WARNING|error|[\w.]+Error): )"
      R"(|\[[\d,]+ ?/ ?[\d,]+\] |make(?:\[\d+\])?: |Traceback \(|configure: error: |CMake Error ))",
      RE2::Latin1);
  std::vector<std::string_view> parts;
  re2::StringPiece rest(line.data(), line.size());
  const char* from = line.data();
  for (re2::StringPiece word; RE2::FindAndConsume(&rest, start, &word); from = word.data())
    parts.emplace_back(from, word.data());
  parts.emplace_back(from, line.data() + line.size());
  return parts;
}

// Holds the best cause so far, and the best of those that the build got past.
class CauseRanking {
 public:
  bool would_take(const Rule& rule) const {
    if (fatal_ && rule.rank < rank::decisive) return false;
    return rule.rank > best_.rank() ||
           (rule.rank == best_.rank() && (rule.rank == rank::exception || rule.rank == rank::hunch));
  }
  void take(Candidate candidate) { displaced_ = std::exchange(best_, std::move(candidate)); }
  // A link takes the place of its chain's head and earlier links, so that the chain's end decides how much
  // the chain counts. Only a specific kind is kept from them.
  void take_link(Candidate link) {
    const bool is_same_chain =
        best_.rule != nullptr && (best_.line == link.explains || best_.explains == link.explains);
    if (is_same_chain && best_.rank() >= rank::specific) {
      if (best_.rank() >= link.rank()) link.rule = best_.rule;
      link.notes = best_.notes;
      best_ = std::move(link);
      return;
    }
    if (is_same_chain) best_ = std::exchange(displaced_, {});
    if (would_take(*link.rule)) take(std::move(link));
  }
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
    for (Candidate* candidate : {&best_, &displaced_, &passed_}) {
      if (candidate->rule != nullptr && candidate->context.end_line() <= candidate->line + lines_after) {
        candidate->context.lines.push_back(line);
      }
    }
  }
  // `text` is a later line, without its prefix.
  void follow(std::uint64_t line, std::string_view text, bool is_indented) {
    if (best_.rule == nullptr || line > best_.line + lines_of_notes) return;
    best_.notes.append(text.substr(0, longest_sentence)) += '\n';
    const bool is_paragraph = best_.rule->role == Role::heading;
    if (!std::exchange(best_.goes_on, false) || (is_paragraph && !is_indented)) return;
    best_.text.append(" ").append(text.substr(0, longest_sentence));
    best_.goes_on = is_paragraph && is_unfinished(best_.text);
  }

  const Candidate& winner() const {
    if (passed_.rule == nullptr) return best_;
    return best_.rank() > rank::hunch && best_.rule->role != Role::consequence ? best_ : passed_;
  }

 private:
  Candidate best_;
  Candidate displaced_;  // by `best_`
  Candidate passed_;
  bool fatal_ = false;
};

class Scan {
 public:
  explicit Scan(const Matcher& matcher, std::string_view guard_line = {})
      : matcher_(matcher), guard_line_(guard_line) {}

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
    const Candidate& winner = ranking_.winner();
    Cause cause{.line = last_line_, .text = last_text_, .tail = last_lines(tail_lines_without_a_cause)};
    if (winner.rule != nullptr) {
      cause = {winner.rule->kind, winner.line, winner.text, winner.rule->hint, winner.context};
      cause.tail = last_lines(winner.rank() > rank::hunch ? tail_lines : tail_lines_without_a_cause);
    }
    // Python has the same words for a missing file and for a missing program.
    if (cause.kind == "unknown" && cause.text.starts_with("FileNotFoundError") &&
        contains(join(cause.context.lines, " "), "raise child_exception_type"))
      cause.kind = "missing-command";
    cause.text = printable(cause.text);
    if (cause.hint.empty()) cause.hint = printable(cure_for(cause, winner.notes));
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
    line_ += part.substr(0, longest_joined_line - line_.size());
    returned_ = ends_in_return;
  }

  void end_line() {
    std::string& line = recent_.at(++count_ % recent_.size());
    line.swap(line_);
    line_.clear();
    returned_ = false;
    // A pager or a mail client shows the escape character so.
    if (contains(line, "^[[")) line = replace_all(line, "^[[", "\x1b[");
    if (contains(line, "\x1b")) line = without_escapes(line);
    if (line.size() <= longest_usual_line) {
      ranking_.add_context(line);
      read(line);
      return;
    }
    const std::string whole = std::exchange(line, line.substr(0, longest_line));
    ranking_.add_context(line);
    for (const std::string_view part : split_joined(whole)) read(part.substr(0, longest_line));
  }

  void read(std::string_view line) {
    const std::string_view text = matcher_.bare(line);
    stacks_.read(text);
    if (text.empty()) return;
    last_line_ = count_;
    last_text_ = text;
    const auto column = static_cast<std::size_t>(text.data() - line.data());
    ranking_.follow(count_, text, line.substr(0, column).ends_with("  "));
    if (const Rule* heading = std::exchange(heading_, nullptr)) offer(*heading, text);
    const Rule* rule = match(text);
    const std::optional<std::string_view> reason = chain_.read(count_, text, column);
    if (reason && !captured_ && (rule == nullptr || rule->rank != rank::user)) {
      if (!chain_.explains_warning()) offer_link(rule_for_reason(*reason, match(*reason)));
    } else if (rule != nullptr) {
      apply(*rule, text);
    }
  }

  const Rule* match(std::string_view text) const {
    static const Rule guard{.kind = "configure", .rank = rank::decisive};
    const Rule* rule = matcher_.match(text);
    const bool is_users = rule != nullptr && rule->rank == rank::user;
    return !is_users && !guard_line_.empty() && contains(text, guard_line_) ? &guard : rule;
  }

  void offer_link(const Rule& rule) {
    Candidate link{&rule, count_, chain_.text(), last_lines(lines_before + 1)};
    link.goes_on = link.text.ends_with(':');
    link.explains = chain_.head_line();
    ranking_.take_link(std::move(link));
    if (rule.role == Role::wrapper) ranking_.tool_gave_up();
  }

  void apply(const Rule& rule, std::string_view text) {
    if (rule.role == Role::captured || rule.role == Role::section) captured_ = rule.role == Role::captured;
    if (captured_ && rule.rank != rank::user) return;
    if (rule.role == Role::cause || rule.role == Role::consequence || rule.role == Role::wrapper)
      offer(rule, text);
    if (rule.role == Role::heading) heading_ = &rule;
    if (rule.role == Role::wrapper) ranking_.tool_gave_up();
    if (rule.role == Role::moved_on) ranking_.build_moved_on();
    if (rule.role == Role::succeeded) ranking_.stage_succeeded();
  }

  void offer(const Rule& rule, std::string_view text) {
    if (!ranking_.would_take(rule)) return;
    Candidate candidate{&rule, count_, std::string(text), last_lines(lines_before + 1)};
    candidate.goes_on = rule.role == Role::heading ? is_unfinished(candidate.text) : text.ends_with(':');
    ranking_.take(std::move(candidate));
  }

  Excerpt last_lines(std::uint64_t wanted) const {
    Excerpt excerpt{.first_line = count_ - std::min(wanted, count_) + 1};
    for (std::uint64_t number = excerpt.first_line; number <= count_; ++number) {
      excerpt.lines.push_back(recent_.at(number % recent_.size()));
    }
    return excerpt;
  }

  const Matcher& matcher_;
  std::string_view guard_line_;
  std::string line_;  // still being read
  bool returned_ = false;
  std::uint64_t count_ = 0;
  std::array<std::string, tail_lines_without_a_cause> recent_;
  std::uint64_t last_line_ = 0;  // the last one that is not blank
  std::string last_text_;
  const Rule* heading_ = nullptr;
  bool captured_ = false;
  CauseChain chain_;
  CauseRanking ranking_;
  StackReader stacks_;
};

}  // namespace

Diagnoser::Diagnoser(Rules user_rules) : matcher_(std::make_shared<Matcher>(std::move(user_rules))) {}

Cause Diagnoser::read(File& log, std::string_view guard_line) const {
  Scan scan(*matcher_, guard_line);
  log.read_into([&](std::string_view piece) { scan.feed(piece); });
  return scan.finish();
}

Cause Diagnoser::read(std::string_view log) const {
  Scan scan(*matcher_);
  scan.feed(log);
  return scan.finish();
}

}  // namespace ww::diagnose
