#include "reporting/diagnose/cause.h"

#include <fmt/core.h>

#include <algorithm>

#include "reporting/diagnose/printable.h"

namespace ww::diagnose {
namespace {

constexpr std::size_t widest_line = 200;

void add_excerpt(Evidence& evidence, const Cause& cause, const Excerpt& excerpt, std::uint64_t from) {
  const std::size_t digits = std::to_string(std::max(cause.tail.end_line(), cause.context.end_line())).size();
  for (std::uint64_t number = std::max(from, excerpt.first_line); number < excerpt.end_line(); ++number) {
    const std::string& line = excerpt.lines[number - excerpt.first_line];
    const bool is_cause = number == cause.line;
    const std::string margin = fmt::format("{} {:>{}} |", is_cause ? '>' : ' ', number, digits);
    evidence.push_back({line.empty() ? margin : margin + ' ' + shorten(line, widest_line), is_cause});
  }
}

void add_stack(Evidence& evidence, const char* title, const std::vector<std::string>& frames) {
  if (!frames.empty()) evidence.push_back({fmt::format("{} stack, innermost call first:", title)});
  for (const std::string& frame : frames) evidence.push_back({"  " + shorten(frame, widest_line)});
}

}  // namespace

Evidence evidence_of(const Cause& cause) {
  Evidence evidence;
  add_excerpt(evidence, cause, cause.context, 0);
  add_stack(evidence, "Native", cause.native_stack);
  add_stack(evidence, "Python", cause.python_stack);
  // The tail of a crash is the same stacks again.
  if (!cause.native_stack.empty() || !cause.python_stack.empty()) return evidence;
  if (!evidence.empty() && cause.tail.first_line > cause.context.end_line()) evidence.push_back({"  ..."});
  add_excerpt(evidence, cause, cause.tail, cause.context.end_line());
  return evidence;
}

std::string format_evidence(const Cause& cause, const std::string& indent) {
  std::string text;
  for (const EvidenceLine& line : evidence_of(cause)) text += indent + line.text + '\n';
  return text;
}

}  // namespace ww::diagnose
