#include "reporting/diagnose/cause.h"

#include <fmt/core.h>

#include <algorithm>

#include "reporting/diagnose/printable.h"

namespace ww::diagnose {
namespace {

constexpr std::size_t widest_line = 200;

std::string format_lines(const Cause& cause, const Excerpt& excerpt, std::uint64_t from,
                         const std::string& indent) {
  const std::size_t digits = std::to_string(std::max(cause.tail.end_line(), cause.context.end_line())).size();
  std::string text;
  for (std::uint64_t number = std::max(from, excerpt.first_line); number < excerpt.end_line(); ++number) {
    const std::string& line = excerpt.lines[number - excerpt.first_line];
    text += fmt::format("{}{} {:>{}} |{}{}\n", indent, number == cause.line ? '>' : ' ', number, digits,
                        line.empty() ? "" : " ", shorten(line, widest_line));
  }
  return text;
}

std::string format_stack(const char* title, const std::vector<std::string>& frames,
                         const std::string& indent) {
  if (frames.empty()) return {};
  std::string text = fmt::format("{}{} stack, innermost call first:\n", indent, title);
  for (const std::string& frame : frames)
    text += fmt::format("{}  {}\n", indent, shorten(frame, widest_line));
  return text;
}

}  // namespace

std::string format_evidence(const Cause& cause, const std::string& indent) {
  std::string text = format_lines(cause, cause.context, 0, indent);
  const std::string stacks =
      format_stack("Native", cause.native_stack, indent) + format_stack("Python", cause.python_stack, indent);
  // The tail of a crash is the same stacks again.
  if (!stacks.empty()) return text + stacks;
  if (!text.empty() && cause.tail.first_line > cause.context.end_line()) text += indent + "  ...\n";
  return text + format_lines(cause, cause.tail, cause.context.end_line(), indent);
}

}  // namespace ww::diagnose
