#include "cli/command.h"

#include <cstdio>

namespace ww::cli {
namespace {

std::vector<Command (*)()>& registry() {
  static std::vector<Command (*)()> describers;
  return describers;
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

Registration::Registration(Command (*describe)()) noexcept {
  registry().push_back(describe);
}

std::vector<Command> registered_commands() {
  std::vector<Command> commands;
  for (const auto describe : registry()) commands.push_back(describe());
  return commands;
}

}  // namespace ww::cli
