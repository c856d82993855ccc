#include "exec/script/spec.h"

#include <array>

#include "core/base/text.h"
#include "core/base/units.h"

namespace ww::script {
namespace {

using recipe::Network;

template <class Member>
void add_setting(engine::Settings& settings, const std::string& label, const Member& member) {
  if constexpr (std::is_same_v<Member, bool>) {
    settings[label] = member ? "on" : "off";
  } else if constexpr (std::is_same_v<Member, Network>) {
    settings[label] = describe(member);
  } else if constexpr (std::is_same_v<Member, downloads::StepPins>) {
    settings.merge(downloads::as_settings(member.offered));
  } else if constexpr (std::is_same_v<Member, std::optional<Seconds>>) {
    if (member) settings[label] = format_duration(*member);
  } else if constexpr (std::is_same_v<Member, std::string>) {
    if (!member.empty()) settings[label] = member;
  } else if constexpr (std::is_same_v<Member, std::vector<std::string>>) {
    add_setting(settings, label, join(member, ", "));
  } else if constexpr (std::is_same_v<Member, std::vector<InputMount>>) {
    for (const auto& [input, target, writable] : member)
      settings[label + ' ' + target] = input + (writable ? " (a copy)" : "");
  } else {
    for (const auto& [name, value] : member) settings[label + ' ' + name] = value;
  }
}

}  // namespace

engine::Settings settings_of(const ScriptSpec& spec) {
  engine::Settings settings{{"operation", "script"}};
  for_each_member(spec, [&](const std::string& label, const auto& member, bool is_in_key) {
    if (is_in_key) add_setting(settings, label, member);
  });
  return settings;
}

std::string describe(Network network) {
  return std::array{"off", "not asked for", "packages", "pinned", "on"}.at(static_cast<std::size_t>(network));
}

engine::Network effect_of(Network network) {
  if (network == Network::host) return engine::Network::host;
  return is_proxied(network) ? engine::Network::proxied : engine::Network::none;
}

bool is_proxied(Network network) {
  return network == Network::packages || network == Network::pinned;
}

}  // namespace ww::script
