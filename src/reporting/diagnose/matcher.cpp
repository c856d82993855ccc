#include "reporting/diagnose/matcher.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"

namespace ww::diagnose {

RE2::Options pattern_options() {
  RE2::Options options;
  options.set_encoding(RE2::Options::EncodingLatin1);
  options.set_log_errors(false);
  options.set_max_mem(std::int64_t{24} * 1024 * 1024);
  return options;
}

Matcher::Matcher(Rules user_rules)
    : rules_(std::move(user_rules)),
      patterns_(pattern_options(), RE2::UNANCHORED),
      // What CI systems, Docker, uv and rustc put before a line.
      prefix_(
          R"((?:\[?(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d(?:[.,]\d+)?Z?\]? |DEBUG |##\[\w+\])"
          R"(|#\d+ \d+\.\d+(?: |$)|\d+\.\d{2,3} |\d{3,}\.\d )"
          R"(| *(?:\xc3\x97|\xe2\x94[\x82\x9c]|\xe2\x95\xb0)(?:\xe2\x94\x80(?:\xe2\x96\xb6|>))? | *= note: )+)",
          pattern_options()) {
  append(rules_, built_in_rules);
  for (const Rule& rule : rules_) {
    std::string fault;
    if (patterns_.Add(rule.pattern, &fault) < 0) throw Error(Fault::input, "bad pattern: " + fault);
  }
  if (!patterns_.Compile()) {
    throw Error(Fault::input, "the diagnosis rules are too large", "use fewer or simpler patterns");
  }
}

const Rule* Matcher::match(std::string_view line) const {
  std::vector<int> found;
  if (!patterns_.Match({line.data(), line.size()}, &found)) return nullptr;
  return &rules_[static_cast<std::size_t>(*std::min_element(found.begin(), found.end()))];
}

std::string_view Matcher::bare(std::string_view line) const {
  re2::StringPiece rest(line.data(), line.size());
  const std::string_view first = trim(line).substr(0, 1);
  if (!first.empty() && contains("0123456789[#D=\xc3\xe2", first)) RE2::Consume(&rest, prefix_);
  return trim({rest.data(), rest.size()});
}

}  // namespace ww::diagnose
