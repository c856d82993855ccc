#include "core/base/diagnostic.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "core/base/error.h"
#include "core/base/text.h"

namespace ww {
namespace {

std::string_view line_of(std::string_view content, int line) {
  for (; line > 1; --line) {
    const std::size_t end = content.find('\n');
    if (end == std::string_view::npos) return {};
    content.remove_prefix(end + 1);
  }
  return content.substr(0, content.find_first_of("\r\n"));
}

std::size_t count_characters(std::string_view utf8) {
  return static_cast<std::size_t>(
      std::count_if(utf8.begin(), utf8.end(), [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; }));
}

std::string excerpt(const Location& where) {
  constexpr std::size_t reach = 100;
  const std::string_view line = line_of(where.source->content, where.line);
  const std::size_t column = std::min(static_cast<std::size_t>(std::max(where.column, 1) - 1), line.size());
  const std::size_t first = column > reach ? column - reach : 0;
  std::string shown(line.substr(first, 2 * reach));
  std::ranges::replace_if(shown, [](unsigned char byte) { return byte < ' '; }, ' ');
  const std::size_t offset = column - first;
  const std::size_t width = count_characters(shown.substr(offset, static_cast<std::size_t>(where.length)));
  return fmt::format("\n{:>5} | {}\n      | {}{}", where.line, shown,
                     std::string(count_characters(shown.substr(0, offset)), ' '),
                     std::string(std::max<std::size_t>(width, 1), '^'));
}

}  // namespace

std::string render(const Diagnostic& diagnostic) {
  const Location& where = diagnostic.where;
  const bool has_line = where.source && where.line > 0;
  std::string text;
  if (has_line) {
    text = fmt::format("{}:{}:{}: ", where.source->name, where.line, where.column);
  } else if (where.source) {
    text = where.source->name + ": ";
  }
  text += "error: " + diagnostic.message;
  if (has_line) text += excerpt(where);
  if (!diagnostic.suggestion.empty()) text += "\n      = " + diagnostic.suggestion;
  return text;
}

void Diagnostics::add(Location where, std::string message, std::string suggestion) {
  found_.push_back(
      {.where = std::move(where), .message = std::move(message), .suggestion = std::move(suggestion)});
}

void Diagnostics::stop(Diagnostic fault) {
  found_.push_back(std::move(fault));
  throw_if_any();
}

void Diagnostics::throw_if_any() const {
  if (empty()) return;
  constexpr std::size_t most_shown = 50;
  std::map<std::tuple<std::string, int, int, std::string>, const Diagnostic*> distinct;
  for (const Diagnostic& each : found_) {
    const std::string file = each.where.source ? each.where.source->name : "";
    distinct.try_emplace({file, each.where.line, each.where.column, each.message}, &each);
  }
  std::vector<std::string> blocks{count_of(distinct.size(), "fault") + " in the input"};
  for (const auto& [position, each] : distinct) {
    if (blocks.size() > most_shown) break;
    blocks.push_back(render(*each));
  }
  if (distinct.size() > most_shown)
    blocks.push_back(fmt::format("and {} more", distinct.size() - most_shown));
  throw Error(Fault::input, join(blocks, "\n\n"));
}

}  // namespace ww
