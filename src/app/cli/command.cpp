#include "app/cli/command.h"

#include <fmt/core.h>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/base/units.h"

namespace ww::cli {
namespace {

std::vector<Command (*)()>& registry() {
  static std::vector<Command (*)()> describers;
  return describers;
}

template <class Value>
std::optional<Value> parsed(const Arguments& arguments, const std::string& name,
                            std::optional<Value> (*parse)(std::string_view), Value least, Value most,
                            const std::string& wanted) {
  const std::optional<std::string> text = arguments.value(name);
  const std::optional<Value> value = text ? parse(*text) : std::nullopt;
  if (!text || (value && *value >= least && *value <= most)) return value;
  throw Error(Fault::input, fmt::format("{} {}: give {}", name, *text, wanted));
}

}  // namespace

std::optional<std::string> Arguments::value(const std::string& name) const {
  const std::vector<std::string> all = values(name);
  if (all.empty()) return std::nullopt;
  return all.back();
}

std::vector<std::string> Arguments::values(const std::string& name) const {
  const auto found = options.find(name);
  return found == options.end() ? std::vector<std::string>{} : found->second;
}

std::vector<std::string> Arguments::flag_values(const std::string& name) const {
  std::vector<std::string> given = split(join(values(name), ","), ',');
  // The parser's word for none.
  std::erase(given, "true");
  return given;
}

std::optional<std::uint64_t> Arguments::number(const std::string& name, std::uint64_t least,
                                               std::uint64_t most) const {
  const std::string upto = most == UINT64_MAX ? "up" : fmt::format("to {}", most);
  return parsed(*this, name, parse_unsigned, least, most, fmt::format("a number from {} {}", least, upto));
}

std::optional<std::uint64_t> Arguments::size(const std::string& name, std::uint64_t least) const {
  return parsed(*this, name, parse_size, least, UINT64_MAX, "a size such as 500M or 20G");
}

std::optional<Seconds> Arguments::duration(const std::string& name, Seconds least) const {
  return parsed(*this, name, parse_duration, least, Seconds::max(), "a time such as 30s, 2m or 14d");
}

Registration::Registration(Command (*describe)()) noexcept {
  registry().push_back(describe);
}

std::vector<Command> registered_commands() {
  std::vector<Command> commands;
  for (const auto describe : registry()) commands.push_back(describe());
  return commands;
}

}  // namespace ww::cli
