#include "exec/sandbox/container_options.h"

#include <fmt/core.h>
#include <unistd.h>

#include "core/base/text.h"
#include "exec/sandbox/embedded.h"
#include "exec/sandbox/launch.h"
#include "exec/sandbox/root_layout.h"

namespace ww::sandbox {
namespace {

std::vector<std::string> network_options(const EngineTraits& traits, bool network) {
  if (network) return {"--network=host"};
  // Both would copy some of the host's settings for names into the container.
  if (traits.podman) return {"--network=none", "--no-hosts"};
  return {"--network=none", "--dns=127.0.0.1", "--dns-search=.", "--add-host=" + host_name + ":127.0.0.1"};
}

// A lookup by id takes the first line that has it.
void put_first(store::Tree& root, const std::string& path, const std::string& line,
               const store::Store& store) {
  root.add(path, store.put_entry(line + store.text_of(root.find_file(path))));
}

}  // namespace

ContainerUser ContainerUser::choose(const EngineTraits& traits, bool copied) {
  // A rootless engine maps its root to us, and `cp` gives files to root on the way in and to us on the way
  // out.
  if (traits.rootless || copied) return {};
  return {.user = ::getuid(), .group = ::getgid()};
}

std::vector<std::string> container_options(const EngineTraits& traits, const Command& command,
                                           ContainerUser user, bool changes_root) {
  std::vector<std::string> options{"--pull=never",
                                   "--interactive",
                                   "--log-driver=none",
                                   "--stop-timeout=0",
                                   "--shm-size=2g",
                                   "--security-opt=no-new-privileges",
                                   "--hostname=" + host_name,
                                   "--workdir=" + command.cwd,
                                   fmt::format("--user={}:{}", user.user, user.group)};
  append(options, network_options(traits, command.network));
  if (!changes_root) append(options, {"--read-only", "--cap-drop=ALL"});
  if (traits.podman) append(options, {"--http-proxy=false", "--read-only-tmpfs=false"});
  // A daemon that remaps users would leave us files that we cannot remove.
  if (!traits.podman && !traits.rootless) options.emplace_back("--userns=host");
  return options;
}

std::string start_script(const Command& command, ContainerUser user, bool interactive) {
  Environment env = full_environment(command, control_folder + '/' + certificates_copy);
  // tar takes user 0 for a root that may give files away.
  if (user.user == 0) env.try_emplace("TAR_OPTIONS", "--no-same-owner --no-same-permissions");
  std::string script = fmt::format("{}\n", embedded_files().at("fix_limits.sh"));
  for (const auto& [name, value] : env) script += fmt::format("export {}\n", shell_quote(name + '=' + value));
  script += "set --";
  for (const std::string& word : command.argv) script += ' ' + shell_quote(word);
  if (!interactive) script += fmt::format("\n{}", embedded_files().at("end_with_input.sh"));
  return fmt::format("{}\n{}\n", script, embedded_files().at("run_as_child.sh"));
}

store::Tree root_for(store::Tree root, ContainerUser user, const store::Store& store) {
  put_first(root, "etc/passwd", passwd_line(user.user, user.group), store);
  put_first(root, "etc/group", group_line(user.group), store);
  return root;
}

}  // namespace ww::sandbox
