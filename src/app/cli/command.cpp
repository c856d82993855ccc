#include "app/cli/command.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/base/units.h"

namespace ww::cli {
namespace {

std::vector<Command>& registry() {
  static std::vector<Command> commands;
  return commands;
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

std::vector<std::string> Arguments::items(const std::string& name) const {
  std::vector<std::string> found;
  for (const std::string& list : values(name)) {
    for (const std::string& item : split(list, ',')) {
      if (!contains(found, trim(item))) found.emplace_back(trim(item));
    }
  }
  return found;
}

std::vector<std::string> Arguments::items_among(const std::string& name,
                                                const std::vector<std::string>& known) const {
  for (const std::string& item : items(name)) {
    if (contains(known, item)) continue;
    throw Error(Fault::input, fmt::format("{} takes some of {}, not '{}'", name, join(known, ", "), item));
  }
  return items(name);
}

std::vector<std::string> Arguments::flag_values(const std::string& name) const {
  std::vector<std::string> given = split(join(values(name), ","), ',');
  // CLI11 gives this word for a flag without a value.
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

Registration::Registration(Command command) {
  const auto rank = [](const Command& each) { return std::pair(each.name != "build", each.name); };
  const auto place = std::ranges::upper_bound(registry(), rank(command), {}, rank);
  registry().insert(place, std::move(command));
}

const std::vector<Command>& registered_commands() {
  return registry();
}

}  // namespace ww::cli
