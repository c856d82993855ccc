// The keys that every kind of step takes.
#include <fmt/core.h>

#include "model/recipe/sections.h"

namespace ww::recipe {
namespace {

std::map<std::string, Template> read_env(ValueReader& reader, const yaml::Value& value, AllowedNames scope) {
  std::map<std::string, Template> env;
  for (const auto& [name, item] : value.fields()) {
    if (!is_variable_name(name)) {
      item.fail_key(fmt::format("`{}` cannot be the name of an environment variable", name),
                    "write `NAME: value`, with letters, digits and _ in the name");
      continue;
    }
    env.emplace(name, reader.text(item, scope));
  }
  return env;
}

std::vector<std::string> read_secrets(ValueReader& reader, const yaml::Value& value,
                                      const std::map<std::string, Template>& env) {
  std::set<std::string> names;
  for (const yaml::Value& item : value.list()) {
    const auto name = reader.line(item);
    if (!name) continue;
    if (!is_variable_name(*name)) {
      item.fail("`secrets` takes the names of host variables", "write the bare name, with no $ and no value");
    } else if (env.contains(*name)) {
      item.fail(fmt::format("`{}` is both a secret and in `env`", *name), "remove one of them");
    }
    names.insert(*name);
  }
  return {names.begin(), names.end()};
}

std::vector<std::string> read_caches(ValueReader& reader, const yaml::Value& value) {
  std::set<std::string> names;
  for (const auto& [name, where] : reader.located_lines(value)) {
    reader.check_name(name, where, "cache");
    names.insert(name);
  }
  return {names.begin(), names.end()};
}

std::optional<Seconds> read_timeout(ValueReader& reader, const yaml::Value& value) {
  constexpr std::chrono::days longest(365);
  const auto timeout = reader.filled(value).duration();
  if (timeout && (*timeout <= Seconds::zero() || *timeout > longest)) {
    value.fail(value.subject() + " must be above zero and at most 365d", "for no limit, remove it");
  }
  return timeout;
}

std::optional<Quarantine> read_quarantine(ValueReader& reader, const yaml::Value& value, AllowedNames scope) {
  if (!value) return std::nullopt;
  const yaml::Mapping section = value.mapping(keys_of("quarantine"));
  return Quarantine{.reason = reader.line(section.required("reason")).value_or(""),
                    .when = reader.condition(section["when"], scope)};
}

}  // namespace

void require_partner(const yaml::Mapping& section, const Keys& keys, std::string_view partner) {
  if (section[partner]) return;
  for (const std::string_view key : keys) {
    if (!section[key]) continue;
    section[key].fail_key(
        fmt::format("`{}` in {} has no effect without `{}`", key, section.value().subject(), partner),
        fmt::format("add `{}`, or remove `{}`", partner, key));
  }
}

Network read_network(const yaml::Value& value) {
  const std::optional<std::string> word = value.text();
  if (!word) return Network::unstated;
  if (const std::optional<bool> is_on = yaml::parse_boolean(*word))
    return *is_on ? Network::host : Network::off;
  if (*word == "packages") return Network::packages;
  if (*word != "pinned")
    value.fail(fmt::format("`network` takes true, false, pinned or packages, not '{}'", *word));
  return Network::pinned;
}

StepOptions read_options(ValueReader& reader, const yaml::Mapping& section, AllowedNames scope) {
  StepOptions options;
  options.env = read_env(reader, section["env"], scope);
  options.when = reader.condition(section["when"], scope);
  options.timeout = read_timeout(reader, section["timeout"]);
  options.idle_timeout = read_timeout(reader, section["idle_timeout"]);
  options.retries = static_cast<int>(
      reader.filled(section["retries"]).number(retries_range.least, retries_range.most).value_or(0));
  options.ignore_errors = reader.filled(section["ignore_errors"]).boolean().value_or(false);
  options.quarantine = read_quarantine(reader, section["quarantine"], scope);
  options.rescue = reader.script(section["rescue"], scope);
  options.always = reader.script(section["always"], scope);
  options.network = read_network(reader.filled(section["network"]));
  options.secrets = read_secrets(reader, section["secrets"], options.env);
  options.caches = read_caches(reader, section["caches"]);
  if (const auto cpus = reader.filled(section["cpus"]).number(cpus_range.least, cpus_range.most))
    options.cpus = static_cast<unsigned>(*cpus);
  options.memory = reader.filled(section["memory"]).size();
  options.cache = reader.filled(section["cache"]).boolean().value_or(true);
  // cibuildwheel sets none of them, and a makefile's `PREFIX ?= /usr/local` would take ours.
  options.exports_folders = !runs_cibuildwheel_commands(options);
  return options;
}

}  // namespace ww::recipe
