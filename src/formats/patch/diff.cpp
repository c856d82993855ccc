#include "formats/patch/diff.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"

namespace ww::patch {
namespace {

using Action = FileChange::Action;

std::string_view without_ending(std::string_view line) {
  if (line.ends_with('\n')) line.remove_suffix(1);
  if (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

// Odd names are quoted as in C, and a tab parts a plain one from its date.
std::string read_name(std::string_view text) {
  if (!take_prefix(text, "\"")) return std::string(trim(text.substr(0, text.find('\t'))));
  std::string name;
  for (std::size_t i = 0; i < text.size() && text[i] != '"'; ++i) {
    const bool is_escape = text[i] == '\\' && i + 1 < text.size();
    if (is_escape) ++i;
    if (!is_escape) {
      name += text[i];
    } else if (text[i] >= '0' && text[i] <= '3' && i + 2 < text.size()) {
      name += static_cast<char>(((text[i] - '0') * 64) + ((text[i + 1] - '0') * 8) + (text[i + 2] - '0'));
      i += 2;
    } else {
      const auto known = std::string_view("abfnrtv").find(text[i]);
      name += known == std::string_view::npos ? text[i] : std::string_view("\a\b\f\n\r\t\v")[known];
    }
  }
  return name;
}

// `diff -N` dates a missing file at the epoch, in the local time zone.
bool names_no_file(std::string_view header) {
  return read_name(header) == "/dev/null" || contains(header, "\t1970-01-01 ") ||
         contains(header, "\t1969-12-31 ");
}

struct Range {
  std::size_t first = 0;
  std::size_t count = 0;
};

std::optional<Range> read_range(std::string_view text, std::string_view sign) {
  if (!take_prefix(text, sign)) return std::nullopt;
  const auto parts = split_once(text, ",");
  const auto first = parse_unsigned(parts ? parts->first : text);
  const auto count = parts ? parse_unsigned(parts->second) : 1;
  if (!first || !count) return std::nullopt;
  return Range{.first = *first, .count = *count};
}

class Parser {
 public:
  explicit Parser(std::string_view text) : lines_(lines_of(text)) {}

  std::vector<FileChange> parse() {
    std::vector<FileChange> changes;
    bool begins_commit = true;
    while (at_ < lines_.size()) {
      if (line().starts_with("diff --git ") || at_file_names()) {
        changes.push_back(read_change());
        changes.back().begins_commit = std::exchange(begins_commit, false);
        continue;
      }
      refuse_binary();
      if (line().starts_with("@@ -")) fail("a hunk with no file names before it");
      begins_commit = begins_commit || line().starts_with("From ");
      ++at_;
    }
    return changes;
  }

 private:
  std::string_view line(std::size_t ahead = 0) const {
    return at_ + ahead < lines_.size() ? without_ending(lines_[at_ + ahead]) : "";
  }

  bool at_file_names() const { return line().starts_with("--- ") && line(1).starts_with("+++ "); }

  [[noreturn]] void fail(std::string_view what) const {
    throw Error(Fault::step, fmt::format("line {}: {}", std::min(at_ + 1, lines_.size()), what));
  }

  void refuse_binary() const {
    if (line() == "GIT binary patch" ||
        (line().starts_with("Binary files ") && line().ends_with(" differ"))) {
      fail("a patch cannot change a binary file; copy it into place in a script");
    }
  }

  FileChange read_change() {
    FileChange change{.line = at_ + 1};
    if (line().starts_with("diff --git ")) read_git_header(change);
    refuse_binary();
    if (!at_file_names()) return change;
    const std::string_view old_header = line().substr(4);
    const std::string_view new_header = line(1).substr(4);
    at_ += 2;
    while (line().starts_with("@@ -")) change.hunks.push_back(read_hunk());
    if (change.hunks.empty()) fail("file names with no hunk after them");
    if (change.action == Action::rename || change.action == Action::copy) return change;
    change.old_name = read_name(old_header);
    change.new_name = read_name(new_header);
    const Hunk& hunk = change.hunks.front();
    if (names_no_file(old_header) && hunk.before.empty() && hunk.start == 0) change.action = Action::create;
    if (names_no_file(new_header) && hunk.after.empty()) change.action = Action::remove;
    return change;
  }

  void read_git_header(FileChange& change) {
    // Names may hold spaces. Where nothing else gives them they are the same, so they part in the middle.
    const std::string_view names = line().substr(std::string_view("diff --git ").size());
    change.old_name = read_name(names.substr(0, names.size() / 2));
    change.new_name = read_name(trim(names.substr(names.size() / 2)));
    for (++at_; read_git_field(line(), change);) ++at_;
  }

  static bool read_git_field(std::string_view text, FileChange& change) {
    if (text.starts_with("new file mode ")) change.action = Action::create;
    if (text.starts_with("deleted file mode ")) change.action = Action::remove;
    if (text.starts_with("rename ")) change.action = Action::rename;
    if (text.starts_with("copy ")) change.action = Action::copy;
    if (take_prefix(text, "new file mode ") || take_prefix(text, "new mode ") ||
        take_prefix(text, "deleted file mode ")) {
      change.mode = text;
    } else if (take_prefix(text, "rename from ") || take_prefix(text, "copy from ")) {
      change.old_name = read_name(text);
    } else if (take_prefix(text, "rename to ") || take_prefix(text, "copy to ")) {
      change.new_name = read_name(text);
    } else if (take_prefix(text, "index ")) {
      if (text.ends_with(" 120000")) change.mode = "120000";
    } else {
      return text.starts_with("old mode ") || text.starts_with("similarity index ") ||
             text.starts_with("dissimilarity index ");
    }
    return true;
  }

  Hunk read_hunk() {
    const std::vector<std::string> words = split(line(), ' ');
    const auto before = words.size() >= 4 ? read_range(words[1], "-") : std::nullopt;
    const auto after = words.size() >= 4 ? read_range(words[2], "+") : std::nullopt;
    if (!before || !after) fail("this hunk header cannot be read");
    Hunk hunk{.line = ++at_, .start = before->first - (before->count > 0 && before->first > 0 ? 1 : 0)};
    while (hunk.before.size() < before->count || hunk.after.size() < after->count) read_hunk_line(hunk);
    // To skip what the counts leave over would apply half of a change. "-- " begins a mail's signature.
    const bool goes_on =
        line().find_first_of("+- ") == 0 && !at_file_names() && trim(line()) != "--" && !trim(line()).empty();
    if (goes_on || hunk.before.size() > before->count || hunk.after.size() > after->count) {
      fail(fmt::format("the hunk at line {} is longer than its header says", hunk.line));
    }
    return hunk;
  }

  void read_hunk_line(Hunk& hunk) {
    // Editors strip the space from an empty line of context.
    const char sign = line().empty() ? ' ' : line().front();
    if (at_ >= lines_.size() || (sign != ' ' && sign != '-' && sign != '+')) {
      fail(fmt::format("the hunk at line {} is shorter than its header says", hunk.line));
    }
    std::string_view text = lines_[at_].substr(line().empty() ? 0 : 1);
    if (!text.ends_with('\n')) fail("the patch ends in the middle of a line");
    ++at_;
    if (line().starts_with('\\')) {
      text.remove_suffix(1);
      ++at_;
    }
    if (hunk.before.empty() && hunk.after.empty()) hunk.has_leading_context = sign == ' ';
    hunk.has_trailing_context = sign == ' ';
    if (sign != '+') hunk.before.push_back(text);
    if (sign != '-') hunk.after.push_back(text);
  }

  Lines lines_;
  std::size_t at_ = 0;
};

}  // namespace

Lines lines_of(std::string_view text) {
  Lines lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
    text.remove_prefix(lines.back().size());
  }
  return lines;
}

std::vector<FileChange> parse_diff(std::string_view text) {
  take_prefix(text, "\xEF\xBB\xBF");
  return Parser(text).parse();
}

}  // namespace ww::patch
