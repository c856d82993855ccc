#include "cli/cluster_options.h"

#include <fmt/core.h>

#include "base/text.h"
#include "cli/remote_options.h"

namespace ww::cli {
namespace {

cluster::PerArchitecture per_architecture(const Arguments& arguments, const std::string& option) {
  cluster::PerArchitecture setting;
  for (const std::string& text : arguments.values(option)) {
    const auto [architecture, value] = split_once(text, "=").value_or(std::pair("", std::string_view(text)));
    if (!architecture.empty() && architecture != "x86_64" && architecture != "aarch64") {
      throw Error(Fault::input, fmt::format("{} {}: '{}' is not an architecture", option, text, architecture),
                  "write x86_64 or aarch64");
    }
    setting.values[std::string(architecture)] = value;
  }
  return setting;
}

cluster::NodeCommand node_command(const Arguments& arguments) {
  cluster::NodeCommand command{.program = per_architecture(arguments, "--cluster-program"),
                               .arguments = {"job", "--remote-cache-write"}};
  command.program.values.try_emplace("", fs::read_symlink("/proc/self/exe"));
  for (const std::string option : {"--engine", "--engine-option", "--remote-cache-timeout"}) {
    for (const std::string& value : arguments.values(option))
      command.arguments.push_back(fmt::format("{}={}", option, value));
  }
  for (const std::string option : {"--cluster-cache", "--ca-file"}) {
    for (const std::string& path : arguments.values(option))
      command.arguments.push_back(fmt::format("{}={}", option, fs::absolute(path).native()));
  }
  return command;
}

}  // namespace

std::vector<Option> cluster_options() {
  const auto by_architecture = [](std::string name, const std::string& value_name, std::string help) {
    return Option{.name = std::move(name),
                  .value_name = "[ARCH=]" + value_name,
                  .help = std::move(help),
                  .repeatable = true};
  };
  return {{.name = "--cluster",
           .value_name = "KIND",
           .help = "Run builds, tests and the recipe's steps as jobs of a cluster",
           .choices = {"slurm"}},
          {.name = "--cluster-jobs",
           .value_name = "N",
           .help = "The most jobs that are queued or running (default: 32)"},
          by_architecture("--cluster-partition", "NAME", "The jobs' partition"),
          by_architecture("--cluster-account", "NAME", "The account that they are charged to"),
          by_architecture("--cluster-program", "PATH",
                          "wheelworks on the nodes (default: the same path as here)"),
          node_cache_option(),
          {.name = "--cluster-option",
           .value_name = "WORD",
           .help = "One more argument for srun",
           .repeatable = true}};
}

Option node_cache_option() {
  return {.name = "--cluster-cache",
          .value_name = "DIR",
          .help = "Each node keeps its cache in DIR/<node> (default: /var/tmp/wheelworks-<uid>)"};
}

unsigned cluster_slots(const Arguments& arguments) {
  // Each job takes one srun and five descriptors here, of the 1024 that many hosts allow.
  constexpr std::uint64_t most_jobs = 128;
  if (!arguments.has("--cluster")) {
    for (const Option& option : cluster_options()) {
      if (arguments.has(option.name)) throw Error(Fault::input, option.name + " needs --cluster");
    }
    return 0;
  }
  const std::string place = remote_cache_place(arguments);
  if (place.empty() || !arguments.has("--remote-cache-write")) {
    throw Error(Fault::input, "--cluster passes inputs and outputs through a shared cache",
                "add --remote-cache, with a URL or a folder that the nodes reach, and --remote-cache-write");
  }
  if (arguments.has("--offline") && contains(place, "://"))
    throw Error(Fault::input, "with --offline, --cluster needs a folder as its --remote-cache");
  for (const char* option : {"--cluster-partition", "--cluster-account", "--cluster-program"})
    per_architecture(arguments, option);
  const std::string text = arguments.value("--cluster-jobs").value_or("32");
  const std::uint64_t jobs = parse_unsigned(text).value_or(0);
  if (jobs == 0 || jobs > most_jobs)
    throw Error(Fault::input, fmt::format("--cluster-jobs {}: give a number from 1 to {}", text, most_jobs));
  return static_cast<unsigned>(jobs);
}

std::unique_ptr<cluster::Dispatcher> open_cluster(const Arguments& arguments, remote::SharedCache* shared,
                                                  std::function<std::set<std::string>()> secrets) {
  if (!arguments.has("--cluster") || shared == nullptr) return nullptr;
  cluster::SlurmSettings settings{.partition = per_architecture(arguments, "--cluster-partition"),
                                  .account = per_architecture(arguments, "--cluster-account"),
                                  .options = arguments.values("--cluster-option"),
                                  .env = host_environment(),
                                  .secret_names = std::move(secrets)};
  // Not as an argument: it may hold a password.
  settings.env["WHEELWORKS_REMOTE_CACHE"] = remote_cache_place(arguments);
  return std::make_unique<cluster::Dispatcher>(std::move(settings), node_command(arguments), *shared);
}

}  // namespace ww::cli
