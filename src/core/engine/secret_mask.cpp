#include "core/engine/secret_mask.h"

#include <re2/re2.h>

#include <algorithm>
#include <utility>

#include "core/base/escapes.h"
#include "core/base/lists.h"
#include "core/base/process.h"
#include "core/engine/secret_search.h"

namespace ww::engine {
namespace {

using Span = SecretSearch::Span;

// Many times the longest variable that Linux passes on. An escape that never ends must not fill the memory.
constexpr std::size_t most_held = std::size_t{2} << 20U;

// A text as a terminal or a report shows it.
class TerminalView {
 public:
  TerminalView(std::string_view raw, bool at_end) {
    text_.reserve(raw.size());
    std::size_t from = 0;
    while (true) {
      const std::size_t escape = std::min(raw.find(escape_byte, from), raw.size());
      runs_.push_back({.shown = text_.size(), .raw = from});
      text_.append(raw.data() + from, escape - from);
      const std::optional<std::size_t> length = escape_length(raw.substr(escape));
      if (escape == raw.size() || (!length && !at_end)) return;
      from = escape + length.value_or(1);
    }
  }

  const std::string& text() const { return text_; }
  // Where a byte of text() came from. Its end is the raw text's, or where an unfinished escape begins.
  std::size_t raw_place(std::size_t shown) const {
    const Run& run = *std::prev(std::ranges::upper_bound(runs_, shown, {}, &Run::shown));
    return run.raw + (shown - run.shown);
  }

 private:
  struct Run {
    std::size_t shown = 0;
    std::size_t raw = 0;
  };

  std::string text_;
  std::vector<Run> runs_;
};

// A secret may be split by escapes, or lie within one, such as a link. So both views are searched.
SecretSearch::Found find_in_both_views(const SecretSearch& search, std::string_view raw, bool at_end) {
  SecretSearch::Found found = search.find(raw);
  if (raw.find(escape_byte) == std::string_view::npos) return found;
  const TerminalView shown(raw, at_end);
  const SecretSearch::Found visible = search.find(shown.text());
  for (const Span& span : visible.spans)
    found.spans.push_back({.begin = shown.raw_place(span.begin), .end = shown.raw_place(span.end - 1) + 1});
  found.undecided = std::min(found.undecided, shown.raw_place(visible.undecided));
  return found;
}

std::vector<Span> join_overlaps(std::vector<Span> spans) {
  std::ranges::sort(spans, {}, &Span::begin);
  std::vector<Span> joined;
  for (const Span& span : spans) {
    if (joined.empty() || span.begin >= joined.back().end) joined.push_back(span);
    joined.back().end = std::max(joined.back().end, span.end);
  }
  return joined;
}

}  // namespace

SecretMask::SecretMask(const std::vector<std::string>& secrets) {
  if (std::ranges::any_of(secrets, [](const std::string& secret) { return !secret.empty(); }))
    search_ = std::make_shared<const SecretSearch>(secrets);
}

SecretMask SecretMask::of_variables(const std::set<std::string>& names) {
  const auto value_of = [](const std::string& name) { return host_variable(name).value_or(""); };
  return SecretMask(transformed(names, value_of));
}

std::string SecretMask::apply(std::string_view text) const {
  SecretMask alone;
  alone.search_ = search_;
  return alone.finish(text);
}

std::string SecretMask::scan(std::string_view piece, bool at_end) {
  std::string text = std::exchange(held_, {});
  at_end = at_end || text.size() > most_held;
  text += piece;
  if (empty()) return text;
  const SecretSearch::Found found = find_in_both_views(*search_, text, at_end);
  std::size_t decided = at_end ? text.size() : found.undecided;
  std::string masked;
  std::size_t from = 0;
  for (const Span& span : join_overlaps(found.spans)) {
    if (span.end > decided) {
      decided = std::min(decided, span.begin);
      break;
    }
    masked.append(text, from, span.begin - from).append("********");
    // The masked text may have held the escape that ends a colour.
    if (text.substr(span.begin, span.end - span.begin).find(escape_byte) != std::string::npos)
      masked += "\x1b[m";
    from = span.end;
  }
  held_ = text.substr(decided);
  text.resize(decided);
  text.replace(0, from, masked);
  return text;
}

bool looks_like_credential(const std::string& name, const std::string& value) {
  static const RE2 names(
      "(?i)(TOKEN|SECRET|PASSW(OR)?D|PASSPHRASE|CREDENTIALS?|APIKEY)(_|$)|(^|_)(PASS|PW|PAT|KEY|KEY_ID|AUTH)"
      "$");
  static const RE2 switches(R"((?i)\d{0,3}|true|false|yes|no|on|off)");
  return RE2::PartialMatch(name, names) && !RE2::FullMatch(value, switches);
}

}  // namespace ww::engine
