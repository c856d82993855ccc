// `wheelworks shell`: a step's sandbox, with a shell in place of its script.
#include <fmt/core.h>

#include "exec/downloads/pinned_network.h"
#include "exec/script/operation.h"
#include "exec/script/workspace.h"
#include "model/lock/downloads.h"

namespace ww::script {

int ScriptOperation::open_shell(const engine::StepContext& context,
                                const std::optional<std::string>& command_text) const {
  std::optional<Workspace> workspace = Workspace::reopen(spec_, context);
  if (!command_text)
    context.log(fmt::format("{}: {}. Its script is {}/script.\n", context.info.name,
                            workspace ? "its work is as the failure left it" : "its inputs are fresh",
                            paths::helpers));
  if (!workspace) workspace.emplace(spec_, context);
  sandbox::Command command = workspace->command();
  command.argv = {"bash", "--norc"};
  if (command_text) command.argv.insert(command.argv.end(), {"-c", *command_text});
  command.env["TERM"] = host_variable("TERM").value_or("dumb");
  const sandbox::RunControl control{.cancel = &context.cancel, .interactive = true};
  const auto open = [&](sandbox::Executor& executor) {
    return (spec_.as_root ? executor.change_root(command, control).process : executor.run(command, control))
        .exit_code;
  };
  if (!is_proxied(spec_.network)) return open(services_.executor());
  // With pins of its own, so that nothing tried by hand enters the lock.
  const downloads::StepPins pins{
      .offered = spec_.pins.offered,
      .of_recipe = std::make_shared<lock::DownloadPins>(spec_.pins.of_recipe->used()),
      .only_packages = spec_.network == recipe::Network::packages};
  downloads::Recording recording(*services_.world, pins, context, command.secrets);
  downloads::PinnedNetwork network(services_.executor(), recording, {});
  return open(network);
}

}  // namespace ww::script
